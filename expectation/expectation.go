package expectation

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/config"
)

// List is a list of compiled expectations.
type List []*expectation

type expectation struct {
	expression string
	program    *vm.Program
}

// EnumLookup returns all values that a text field of the summary can have, or nil if they are not a fixed set.
// path has no list indexes and no map keys, as in faults.kind.
type EnumLookup func(path string) []string

var errNotCondition = errors.New("is not a condition; compare it with a value, as in chain.height > 100")

// Compile compiles expressions, and checks their names and types against initial, the summary of a run that has not started.
// Its error joins a [config.KeyError] for each invalid expression, whose key is the index of the expression.
func Compile(expressions []string, initial *analysis.Summary, listValues EnumLookup) (List, error) {
	if len(expressions) == 0 {
		return nil, nil
	}
	var list List
	var errs []error
	summarySchema := buildSummarySchema(initial)
	for i, expression := range expressions {
		compiled, err := compileExpression(expression, summarySchema, listValues)
		list = append(list, compiled)
		errs = append(errs, config.WrapKeyError(strconv.Itoa(i), err))
	}
	return list, errors.Join(errs...)
}

func compileExpression(expression string, summary *schema, listValues EnumLookup) (*expectation, error) {
	tree, err := parser.Parse(expression)
	if err != nil {
		return nil, fmt.Errorf("%s; write a condition such as chain.stale_rate < 0.02, with plain numbers and no units", getFirstLine(err))
	}
	if err := checkNames(&tree.Node, summary, listValues); err != nil {
		return nil, err
	}
	if err := checkOperandTypes(expression, summary); err != nil {
		return nil, err
	}

	// The program is compiled without types, because any metric may be null when it runs.
	instrumentReads(&tree.Node)
	program, err := compiler.Compile(tree, nil)
	return &expectation{expression: expression, program: program}, err
}

// getFirstLine returns the message of an error from expr without the excerpt of the expression that follows it.
func getFirstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

// Evaluate records the result of each expectation in summary, and marks it as failed if one is false.
func (l List) Evaluate(summary *analysis.Summary) {
	if len(l) == 0 {
		return
	}
	fields := convertToFields(summary)
	for _, e := range l {
		result := e.computeResult(fields)
		summary.Expectations = append(summary.Expectations, result)
		if !result.Passed {
			summary.DowngradeStatus(analysis.StatusFailed, fmt.Sprintf("expected %s, but %s", e.expression, result.Detail))
		}
	}
}

// computeResult evaluates the expression on fields. The result's detail gives the values that it has read.
func (e *expectation) computeResult(fields map[string]any) analysis.ExpectationResult {
	var log readLog
	fields[recordFunctionName] = log.recordRead
	result, err := expr.Run(e.program, fields)

	isDefined := !log.hasUndefinedRead
	if err != nil && isDefined {
		log.details = append(log.details, getFirstLine(err))
	}
	return analysis.ExpectationResult{Expression: e.expression, Passed: isDefined && result == true, Detail: log.formatDetails()}
}
