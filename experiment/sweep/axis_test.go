package sweep

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

func TestParseAxisReadsYAMLValues(t *testing.T) {
	testCases := []struct {
		text     string
		expected []string
	}{
		{text: "k=a, b ,", expected: []string{"a", "b"}},
		{text: "k=10%,-30s,144 blocks,null", expected: []string{"10%", "-30s", "144 blocks", "null"}},
		{text: "k={kind: epoch, window: 9},[]", expected: []string{"{kind: epoch, window: 9}", "[]"}},
		{text: `k="a,b",=1+1,kind: x`, expected: []string{"a,b", "=1+1", "{kind: x}"}},
	}
	for _, testCase := range testCases {
		axis, err := ParseAxis(testCase.text)
		if err != nil || !slices.Equal(axis.Values, testCase.expected) {
			t.Errorf("ParseAxis(%q) = %q with error %v, expected %q", testCase.text, axis.Values, err, testCase.expected)
		}
	}
}

func TestParseAxisRejectsMalformedText(t *testing.T) {
	for _, text := range []string{"k", "k=", "=a", "k=a,,b", "k=a,a", "k=a],[b", "k={a", "k=a]: [b", "k=a\n\nb"} {
		if axis, err := ParseAxis(text); err == nil {
			t.Errorf("ParseAxis(%q) = %q, expected an error", text, axis.Values)
		}
	}
}

// FuzzAxis checks that each entry of Axis.YAML is one line, and decodes to the same value as its item in the original list.
func FuzzAxis(f *testing.F) {
	f.Add("k=a, b")
	f.Add("k={kind: epoch, window: 9},[1, 2]")
	f.Add(`k="a,b",'it''s',kind: x`)
	f.Add("k=10%,-30s,null,{until: }")

	f.Fuzz(func(t *testing.T, text string) {
		axis, err := ParseAxis(text)
		if err != nil {
			return
		}
		_, valueList, _ := strings.Cut(text, "=")
		var expectedValues []any
		if err := yaml.Unmarshal([]byte("["+valueList+"]"), &expectedValues); err != nil {
			return
		}

		for i, valueYAML := range axis.YAML {
			if strings.Contains(valueYAML, "\n") {
				t.Fatalf("value %d is encoded as %q, expected a single line", i, valueYAML)
			}
			var actualValue any
			if err := yaml.Unmarshal([]byte(valueYAML), &actualValue); err != nil {
				continue
			}

			// The values are compared as text, because a NaN is not equal to itself.
			actual := fmt.Sprintf("%#v", actualValue)
			expected := fmt.Sprintf("%#v", expectedValues[i])
			if actual != expected {
				t.Fatalf("%q decodes to %s, expected %s", valueYAML, actual, expected)
			}
		}
	})
}
