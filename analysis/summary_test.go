package analysis

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
)

// listJSONKeys encodes summary, and returns its sorted top-level keys whose value is not null and the number of all top-level keys.
func listJSONKeys(t *testing.T, summary *Summary) (nonNullKeys []string, keyCount int) {
	t.Helper()
	encoded, err := json.Marshal(summary)
	if err != nil {
		t.Fatal(err)
	}
	var fields map[string]any
	if err := json.Unmarshal(encoded, &fields); err != nil {
		t.Fatal(err)
	}

	keyCount = len(fields)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	return slices.Sorted(maps.Keys(fields)), keyCount
}

func TestSummaryOfInvalidRunHasNullMetrics(t *testing.T) {
	summary := &Summary{
		Reasons:      []string{},
		Notes:        []string{},
		Faults:       []FaultMetrics{},
		Adversaries:  map[string]*AdversaryMetrics{},
		Expectations: []ExpectationResult{},
	}
	summary.DowngradeStatus(StatusFailed, "a reason")
	failedRunKeys, _ := listJSONKeys(t, summary)

	summary.DowngradeStatus(StatusInvalid, "a reason")
	actualKeys, keyCount := listJSONKeys(t, summary)
	if keyCount != len(failedRunKeys) {
		t.Errorf("an invalid run has %d keys, expected the %d non-null keys of a failed run: %q",
			keyCount, len(failedRunKeys), failedRunKeys)
	}
	expectedKeys := []string{"digest", "duration_s", "name", "notes", "reasons", "seed", "status"}
	if !slices.Equal(actualKeys, expectedKeys) {
		t.Errorf("non-null keys of an invalid run = %q, expected %q", actualKeys, expectedKeys)
	}
}
