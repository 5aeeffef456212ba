package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
)

// checksumBytes is the length of a record's checksum. It detects accidents, and is not a signature.
const checksumBytes = 8

// computeChecksum returns a value that depends on the results in record and on the sweep that produced them. It is the same for
// all shards and seed counts of a sweep, and after a tool has reordered the keys of the record or reformatted its numbers.
func (m *Manifest) computeChecksum(record RunRecord) (string, error) {
	summary, err := canonicalizeSummary(record)
	if err != nil {
		return "", err
	}

	hash := sha256.New()
	fmt.Fprintln(hash, m.Build, m.Engine, m.Fingerprint, record.Variant, record.Seed, record.Status)
	hash.Write(summary)
	return hex.EncodeToString(hash.Sum(nil)[:checksumBytes]), nil
}

// canonicalizeSummary returns the summary of record in the canonical form of RFC 8785.
func canonicalizeSummary(record RunRecord) (jsontext.Value, error) {
	summary := record.Summary.Clone()
	err := summary.Canonicalize(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return summary, err
}

// checkOrigin returns an error if there is evidence that d's sweep did not write record.
func (d *Directory) checkOrigin(record RunRecord) error {
	if !maps.Equal(record.SampledValues, d.mapDrawnValues(record.Seed)) {
		return errors.New("the run is from another sweep or was edited: its sampled values are not those of its seed")
	}
	if !d.HasChecksums {
		return d.checkOriginWithoutChecksum(record)
	}

	expected, err := d.computeChecksum(record)
	if err != nil {
		return err
	}
	if record.Checksum != expected {
		return errors.New("the run is from another sweep or was edited: its checksum does not match")
	}
	return nil
}

// checkOriginWithoutChecksum checks a record of a sweep whose journal has no checksums. It relies on the scenario's name, and on
// the fact that a sweep never repeats a valid run.
func (d *Directory) checkOriginWithoutChecksum(record RunRecord) error {
	if record.Checksum != "" {
		return errors.New("the run is from another sweep: it has a checksum, and this sweep wrote none")
	}

	var summary struct {
		Name string `json:"name"`
	}
	if err := json.Unmarshal(record.Summary, &summary, jsonOptions); err != nil {
		return err
	}
	if summary.Name != d.Name && !d.isVariedKey("name") {
		return fmt.Errorf("the run is from another sweep: its scenario has the name %q, not %q", summary.Name, d.Name)
	}
	return d.checkAgreesWithEarlierLine(record)
}

// checkAgreesWithEarlierLine returns an error if record would supersede a valid run that has a different summary.
func (d *Directory) checkAgreesWithEarlierLine(record RunRecord) error {
	earlierLine := d.lineByRun[d.computeRunIndex(record.Variant, record.Seed)]
	if !earlierLine.isValidRun {
		return nil
	}
	earlierRecord, err := d.readRecord(earlierLine)
	if err != nil {
		return err
	}

	earlierSummary, earlierErr := canonicalizeSummary(earlierRecord)
	summary, err := canonicalizeSummary(record)
	if err := errors.Join(earlierErr, err); err != nil {
		return err
	}
	if !bytes.Equal(summary, earlierSummary) {
		return fmt.Errorf("the run is from another sweep: an earlier line has other results for variant %d on seed %d",
			record.Variant, record.Seed)
	}
	return nil
}
