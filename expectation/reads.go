package expectation

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
)

// recordFunctionName is the name under which an instrumented expression calls [readLog.recordRead]. No expression can spell it.
const recordFunctionName = "record read"

// convertToFields returns a summary as the generic values of JSON, with each integer as an int, which the operator % needs.
func convertToFields(summary *analysis.Summary) map[string]any {
	var fields map[string]any
	text, err := json.Marshal(summary)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		err = decoder.Decode(&fields)
	}
	if err != nil {
		panic(fmt.Sprintf("expectation: the summary cannot be encoded as JSON: %v", err))
	}
	convertNumbers(fields)
	return fields
}

// convertNumbers returns value with each [json.Number] replaced by an int or a float64. It modifies containers in place.
func convertNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			value[key] = convertNumbers(member)
		}
	case []any:
		for i, item := range value {
			value[i] = convertNumbers(item)
		}
	case json.Number:
		if integer, err := value.Int64(); err == nil {
			return int(integer)
		}
		number, _ := value.Float64() // it was encoded from a float64
		return number
	}
	return value
}

// instrumentReads rewrites the expression at root so that it passes each value that it reads to [readLog.recordRead].
// A read is a variable or a #, with all the members that follow it.
func instrumentReads(root *ast.Node) {
	nameByRead := map[ast.Node]string{}
	hasFallback := map[ast.Node]bool{}
	isComparedWithNull := map[string]bool{} // by name
	walkTree(root, func(visited *ast.Node) {
		switch node := (*visited).(type) {
		case *ast.IdentifierNode, *ast.PointerNode:
			if !containsNull(node) {
				nameByRead[node] = node.String()
			}
		case *ast.MemberNode:
			delete(nameByRead, node.Node)
			nameByRead[node] = node.String()
		case *ast.ChainNode:
			delete(nameByRead, node.Node)
			nameByRead[node] = node.String()
		case *ast.BuiltinNode:
			if node.Name == "get" {
				nameByRead[node] = node.String()
			}
		case *ast.BinaryNode:
			if node.Operator == "??" {
				hasFallback[getLastAlternative(node.Left)] = true
			} else if containsNull(node.Right) {
				isComparedWithNull[node.Left.String()] = true
			} else if containsNull(node.Left) {
				isComparedWithNull[node.Right.String()] = true
			}
		case *ast.VariableDeclaratorNode:
			// The uses of the variable are reads too, and decide whether null is allowed.
			hasFallback[node.Value] = true
		}
	})

	walkTree(root, func(visited *ast.Node) {
		node := *visited
		if member, ok := node.(*ast.MemberNode); ok {
			member.Optional = true // everything below a null is null
		}
		if name, isRead := nameByRead[node]; isRead {
			allowsNull := hasFallback[node] || isComparedWithNull[name]
			*visited = &ast.CallNode{
				Callee:    &ast.IdentifierNode{Value: recordFunctionName},
				Arguments: []ast.Node{&ast.StringNode{Value: name}, &ast.BoolNode{Value: allowsNull}, &ast.ChainNode{Node: node}},
			}
		}
	})
}

// containsNull reports whether node is null or nil, or a list literal with such an item.
func containsNull(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.NilNode:
		return true
	case *ast.IdentifierNode:
		return node.Value == nullName
	case *ast.ArrayNode:
		return slices.ContainsFunc(node.Nodes, containsNull)
	}
	return false
}

// getLastAlternative returns b for a ?? b, and otherwise node itself.
func getLastAlternative(node ast.Node) ast.Node {
	if binary, ok := node.(*ast.BinaryNode); ok && binary.Operator == "??" {
		return binary.Right
	}
	return node
}

// readLog records what one evaluation of an expression has read.
type readLog struct {
	// details has a phrase, such as "chain.height is 5", for each distinct read.
	details []string
	// hasUndefinedRead is true if a value was null that has no fallback, and that the expression never compares with null.
	hasUndefinedRead bool
}

// recordRead records that the expression has read value under name, and returns value.
func (l *readLog) recordRead(name string, allowsNull bool, value any) any {
	const maxDetails = 8
	if value == nil && !allowsNull {
		l.hasUndefinedRead = true
	}
	text, _ := json.Marshal(value) // it was decoded from JSON, or computed from such values
	detail := name + " is " + config.TruncateText(string(text))
	if !slices.Contains(l.details, detail) {
		// The latest reads are those that decided a predicate over a long list.
		l.details = append(l.details[max(len(l.details)-maxDetails+1, 0):], detail)
	}
	return value
}

func (l *readLog) formatDetails() string {
	if len(l.details) == 0 {
		return "it is constant"
	}
	return strings.Join(l.details, " and ")
}
