package sweep

import (
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"

	"github.com/wavetank/wavetank/analysis"
)

// jsonOptions selects the semantics of encoding/json v1, which the journal and the fingerprint have in format 1. The v2
// defaults would change their bytes, because v2 neither sorts map keys nor escapes HTML characters. They would also decode
// "variant": null as variant 0, and reject duplicate names and unpaired surrogates.
var jsonOptions = jsonv1.DefaultOptionsV1()

// RunRecord is one line of the journal.
type RunRecord struct {
	// Variant is the index of the run's variant.
	Variant int             `json:"variant"`
	Seed    int64           `json:"seed"`
	Status  analysis.Status `json:"status"`
	// SampledValues maps each sampled key to its value on Seed.
	SampledValues map[string]string `json:"sampled,omitempty"`
	// RunDirectory is the path of the run directory relative to the sweep directory, or "" if it was not kept.
	RunDirectory string `json:"trace"`
	// Summary is the content of the run's summary.json.
	Summary jsontext.Value `json:"summary"`
	// Checksum ties the record to its sweep: see [Manifest.HasChecksums].
	Checksum string `json:"checksum,omitempty"`
}

// newRunRecord returns the record of a run of variantIndex that ended with summary. Its RunDirectory is not set.
func newRunRecord(variantIndex int, seed int64, summary *analysis.Summary) (RunRecord, error) {
	summaryJSON, err := json.Marshal(summary, jsonOptions)
	if err != nil {
		return RunRecord{}, err
	}
	return RunRecord{Variant: variantIndex, Seed: seed, Status: summary.Status, Summary: summaryJSON}, nil
}

// newInvalidRunRecord returns the record of a run that could not start.
func newInvalidRunRecord(variantIndex int, seed int64, scenarioName, reason string) (RunRecord, error) {
	summary := &analysis.Summary{Name: scenarioName, Seed: seed, Status: analysis.StatusInvalid, Reasons: []string{reason}}
	return newRunRecord(variantIndex, seed, summary)
}

// formatRunDirectory returns the path of a run's directory, relative to the sweep directory.
func formatRunDirectory(variantIndex int, seed int64) string {
	return fmt.Sprintf("runs/v%d-s%d", variantIndex, seed)
}

// isWellFormed reports whether r has a known status, an object as its summary, and either no run directory or its own.
// The last condition prevents an edited journal from referring to a path outside the sweep directory.
func (r RunRecord) isWellFormed() bool {
	hasKnownStatus := r.Status == analysis.StatusPassed || r.Status == analysis.StatusFailed || r.Status == analysis.StatusInvalid
	hasSummary := r.Summary.Kind() == jsontext.KindBeginObject
	hasValidDirectory := r.RunDirectory == "" || r.RunDirectory == formatRunDirectory(r.Variant, r.Seed)
	return hasKnownStatus && hasSummary && hasValidDirectory
}
