package sweep

import (
	"slices"
	"testing"
)

func TestFlattenSummaryReturnsDottedNamesInOrder(t *testing.T) {
	const summary = `{"name": "x", "seed": 1, "reasons": ["a", "b"], "z": {"on": true, "off": null}, "faults": [{"frames": 3}]}`
	expected := Fields{
		{Name: "name", Value: "x"},
		{Name: "z.on", Value: true},
		{Name: "z.off", Value: nil},
		{Name: "faults.0.frames", Value: NumberLiteral("3")},
		{Name: "reasons", Value: "a; b"},
	}

	actual := RunRecord{Summary: []byte(summary)}.FlattenSummary()
	if !slices.Equal(actual, expected) {
		t.Errorf("fields = %v, expected %v", actual, expected)
	}
}

func TestParseMetricConvertsNumbersAndBooleans(t *testing.T) {
	testCases := []struct {
		value    any
		expected float64
	}{
		{value: true, expected: 1},
		{value: false, expected: 0},
		{value: NumberLiteral("3"), expected: 3},
	}
	for _, testCase := range testCases {
		actual := Field{Value: testCase.value}.ParseMetric()
		if actual == nil {
			t.Errorf("metric of %v = nil, expected %v", testCase.value, testCase.expected)
		} else if *actual != testCase.expected {
			t.Errorf("metric of %v = %v, expected %v", testCase.value, *actual, testCase.expected)
		}
	}
}

func TestParseMetricReturnsNilForOtherValues(t *testing.T) {
	for _, value := range []any{"x", "3", nil, NumberLiteral("1e999")} {
		if actual := (Field{Value: value}).ParseMetric(); actual != nil {
			t.Errorf("metric of %#v = %v, expected nil", value, *actual)
		}
	}
}
