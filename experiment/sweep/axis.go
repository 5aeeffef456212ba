package sweep

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

var errAxisSyntax = errors.New(
	"write key.path=a,b with YAML values, such as mining.difficulty.kind=epoch,asert; quote a string that contains punctuation")

// Axis is a scenario key and the values that a sweep assigns to it.
type Axis struct {
	Key string `json:"key"`
	// Values contains the display form of each value, in which a string has no quotes.
	Values []string `json:"values"`
	// YAML contains the same values as single-line YAML, for use in an override.
	YAML []string `json:"yaml"`
}

// ParseAxis parses text of the form key.path=a,b. The values are the items of a YAML flow sequence, so a mapping, a
// sequence or a quoted string may contain commas.
func ParseAxis(text string) (Axis, error) {
	key, valueList, _ := strings.Cut(text, "=")
	axis := Axis{Key: strings.TrimSpace(key)}
	items := parseFlowSequence(valueList)
	if axis.Key == "" || len(items) == 0 {
		return axis, errAxisSyntax
	}

	seenValues := map[string]bool{}
	for _, item := range items {
		valueYAML, err := formatSingleLineYAML(item)
		if err != nil {
			return axis, err
		}
		displayValue := valueYAML
		if item.Kind == yaml.ScalarNode {
			displayValue = item.Value
		}

		if seenValues[displayValue] {
			return axis, fmt.Errorf("%s is listed twice", valueYAML)
		}
		seenValues[displayValue] = true
		axis.Values = append(axis.Values, displayValue)
		axis.YAML = append(axis.YAML, valueYAML)
	}
	return axis, axis.validatePercentSigns()
}

// parseFlowSequence parses valueList as the text between the brackets of a YAML flow sequence, and returns its items.
// It returns nil unless the result is exactly one sequence, which it is not if valueList closes the bracket early.
func parseFlowSequence(valueList string) []*yaml.Node {
	decoder := yaml.NewDecoder(strings.NewReader("[" + valueList + "]"))
	var document, nextDocument yaml.Node
	if err := decoder.Decode(&document); err != nil {
		return nil
	}
	if err := decoder.Decode(&nextDocument); !errors.Is(err, io.EOF) {
		return nil
	}

	root := document.Content[0]
	if root.Kind != yaml.SequenceNode {
		return nil
	}
	return root.Content
}

// formatSingleLineYAML encodes node on one line, which the command that repeats a run requires. It modifies node.
func formatSingleLineYAML(node *yaml.Node) (string, error) {
	if node.Kind == yaml.MappingNode {
		node.Style = yaml.FlowStyle
	}
	makeNullsExplicit(node)

	encoded, err := yaml.Marshal(node)
	if err != nil {
		return "", err
	}
	line := strings.TrimSuffix(string(encoded), "\n")
	if strings.Contains(line, "\n") {
		return "", errors.New(`a value contains a line break or a comment; write a line break as \n in double quotes`)
	}
	return line, nil
}

// makeNullsExplicit replaces each implicit null in node, as in {until: }, with the word null. The YAML encoder would write
// an implicit null as an empty string.
func makeNullsExplicit(node *yaml.Node) {
	if node.Tag == "!!null" && node.Value == "" {
		node.Value = "null"
	}
	for _, child := range node.Content {
		makeNullsExplicit(child)
	}
}

// validatePercentSigns rejects an ambiguous list such as 0.5,1,2%. Its first two values mean 50% and 100%, but the user
// may intend the percent sign for all three.
func (a Axis) validatePercentSigns() error {
	lastValue := a.Values[len(a.Values)-1]
	if !strings.HasSuffix(lastValue, "%") {
		return nil
	}
	for _, value := range a.Values {
		number, err := strconv.ParseFloat(value, 64)
		if err == nil && number != 0 {
			return fmt.Errorf("the %% of %s may be meant for %s too; write it after every value, or after none", lastValue, value)
		}
	}
	return nil
}
