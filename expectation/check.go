package expectation

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/types"

	"github.com/wavetank/wavetank/config"
)

// nullName is the summary's spelling of expr's nil.
const nullName = "null"

// clockFunctions depend on the host, so a condition that called one would not give the same result in each run.
var clockFunctions = []string{"now", "date", "timezone"}

// visitorFunc adapts a function to [ast.Visitor].
type visitorFunc func(node *ast.Node)

func (f visitorFunc) Visit(node *ast.Node) { f(node) }

// walkTree calls visit for each node of a tree, children first. visit may replace the node.
func walkTree(root *ast.Node, visit func(node *ast.Node)) { ast.Walk(root, visitorFunc(visit)) }

// checkOperandTypes returns an error unless expression applies each operator and function to values of the right type, and is a condition.
func checkOperandTypes(expression string, summary *schema) error {
	environment := maps.Clone(summary.exprType.(types.Map))
	environment[nullName] = types.Nil
	if _, err := expr.Compile(expression, expr.Env(environment)); err != nil {
		return fmt.Errorf("%s", getFirstLine(err))
	}
	if _, err := expr.Compile(expression, expr.Env(environment), expr.AsBool()); err != nil {
		return errNotCondition
	}
	return nil
}

// nameChecker finds the misspelled fields and enumerated values of an expression.
type nameChecker struct {
	summary    *schema
	listValues EnumLookup
	// sourceByReference maps a use of a let variable to its value, and a # to the collection that its predicate iterates over.
	sourceByReference map[ast.Node]ast.Node
}

// checkNames returns an error for the first name in the expression at root that the summary cannot have.
func checkNames(root *ast.Node, summary *schema, listValues EnumLookup) (firstErr error) {
	c := nameChecker{summary: summary, listValues: listValues, sourceByReference: map[ast.Node]ast.Node{}}
	walkTree(root, c.bindReferences)
	walkTree(root, func(node *ast.Node) { firstErr = cmp.Or(firstErr, c.checkNode(*node)) })
	return firstErr
}

// bindReferences records the references to what node declares. An inner declaration is visited first, and so takes precedence.
func (c nameChecker) bindReferences(node *ast.Node) {
	bindAll := func(scope *ast.Node, source ast.Node, isReference func(ast.Node) bool) {
		walkTree(scope, func(candidate *ast.Node) {
			if isReference(*candidate) && c.sourceByReference[*candidate] == nil {
				c.sourceByReference[*candidate] = source
			}
		})
	}
	switch declaration := (*node).(type) {
	case *ast.VariableDeclaratorNode:
		bindAll(&declaration.Expr, declaration.Value, func(candidate ast.Node) bool {
			identifier, ok := candidate.(*ast.IdentifierNode)
			return ok && identifier.Value == declaration.Name
		})
	case *ast.BuiltinNode:
		for _, argument := range declaration.Arguments {
			if predicate, ok := argument.(*ast.PredicateNode); ok {
				bindAll(&predicate.Node, declaration.Arguments[0], func(candidate ast.Node) bool {
					pointer, ok := candidate.(*ast.PointerNode)
					return ok && pointer.Name == ""
				})
			}
		}
	}
}

func (c nameChecker) checkNode(node ast.Node) error {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		if c.inferSchema(node) == nil && c.sourceByReference[node] == nil && node.Value != nullName {
			return c.explainUnknownIdentifier(node.Value)
		}
	case *ast.MemberNode:
		return c.checkMember(node)
	case *ast.BuiltinNode:
		if slices.Contains(clockFunctions, node.Name) {
			return fmt.Errorf("%s() depends on the host, so the result would not be reproducible; use duration_s for virtual time", node.Name)
		}
	case *ast.BinaryNode:
		if node.Operator == "==" || node.Operator == "!=" || node.Operator == "in" {
			return cmp.Or(c.checkEnumValues(node.Left, node.Right), c.checkEnumValues(node.Right, node.Left))
		}
	}
	return nil
}

func (c nameChecker) explainUnknownIdentifier(name string) error {
	sections := c.summary.listMemberNames()
	for _, section := range sections {
		if c.summary.members[section].members[name] != nil {
			return fmt.Errorf("the summary has no %s; did you mean %s.%[1]s?", name, section)
		}
	}
	return fmt.Errorf("the summary has no %s; %s. A string goes in quotes", name, config.SuggestName(name, sections))
}

func (c nameChecker) checkMember(member *ast.MemberNode) error {
	parent := c.inferSchema(member.Node)
	key, isConstant := getConstantKey(member.Property)
	if parent == nil || !isConstant || parent.members[key] != nil {
		return nil
	}
	_, isIndex := member.Property.(*ast.IntegerNode)
	switch {
	case parent.members == nil && parent.element == nil && parent.exprType != types.Any:
		return fmt.Errorf("%s is a single value, with no field %s", parent.path, key)
	case parent.members == nil:
		return nil
	case isIndex:
		return fmt.Errorf("%s is a list of %d, with no item %s", parent.path, len(parent.members), key)
	}
	err := fmt.Errorf("the summary has no %s; %s", config.JoinKey(parent.path, key), config.SuggestName(key, parent.listMemberNames()))
	if parent.path == "adversaries" && parent.element != nil {
		return fmt.Errorf(`%w; write a name that is not an identifier as adversaries["my-pool"]`, err)
	}
	return err
}

// checkEnumValues returns an error if field has a fixed set of values, and a string in the constant or list literals is not among them.
func (c nameChecker) checkEnumValues(field, literals ast.Node) error {
	switch literal := literals.(type) {
	case *ast.ArrayNode:
		var firstErr error
		for _, item := range literal.Nodes {
			firstErr = cmp.Or(firstErr, c.checkEnumValues(field, item))
		}
		return firstErr
	case *ast.StringNode:
		fieldSchema := c.inferSchema(field)
		if fieldSchema == nil || fieldSchema.exprType != types.String {
			return nil
		}
		if values := c.listValues(fieldSchema.path); values != nil && !slices.Contains(values, literal.Value) {
			return fmt.Errorf("%s is never %q; %s", fieldSchema.path, literal.Value, config.SuggestName(literal.Value, values))
		}
	}
	return nil
}

// inferSchema returns the schema of the part of the summary that node evaluates to, or nil if that is not known.
func (c nameChecker) inferSchema(node ast.Node) *schema {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		if value := c.sourceByReference[node]; value != nil {
			return c.inferSchema(value)
		}
		return c.summary.members[node.Value]
	case *ast.PointerNode:
		return c.inferElementSchema(c.sourceByReference[node])
	case *ast.ChainNode:
		return c.inferSchema(node.Node)
	case *ast.MemberNode:
		parent := c.inferSchema(node.Node)
		if parent == nil {
			return nil
		}
		key, _ := getConstantKey(node.Property)
		return cmp.Or(parent.members[key], parent.element)
	case *ast.BinaryNode:
		if node.Operator == "??" {
			return c.inferSchema(node.Left)
		}
	case *ast.BuiltinNode:
		return c.inferBuiltinSchema(node)
	}
	return nil
}

// inferBuiltinSchema handles the functions that select from a collection.
func (c nameChecker) inferBuiltinSchema(call *ast.BuiltinNode) *schema {
	if len(call.Arguments) == 0 {
		return nil
	}
	element := c.inferElementSchema(call.Arguments[0])
	if element == nil {
		return nil
	}
	switch call.Name {
	case "values", "filter", "sortBy", "reverse", "take":
		return &schema{path: element.path, element: element}
	case "first", "last", "find", "findLast":
		return element
	}
	return nil
}

func (c nameChecker) inferElementSchema(collection ast.Node) *schema {
	if collectionSchema := c.inferSchema(collection); collectionSchema != nil {
		return collectionSchema.element
	}
	return nil
}

// getConstantKey returns the key or index that property names, and whether it is a constant.
func getConstantKey(property ast.Node) (key string, isConstant bool) {
	switch property := property.(type) {
	case *ast.StringNode:
		return property.Value, true
	case *ast.IntegerNode:
		return formatKey(property.Value), true
	}
	return "", false
}

// formatKey returns a map key or a list index as a key of [schema.members].
func formatKey(key any) string { return fmt.Sprint(key) }
