package trace

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
)

// The tables behind the digest of a format-1 run whose manifest has no checksum for each table. These lists describe stored runs,
// so a new table never belongs in them.
var (
	format1Tables = []Table{
		"blocks", "certificates", "chain", "commits", "committees", "events", "flags", "governance", "params", "penalties",
		"proofs", "proposals", "rounds", "tips", "trust", "view_changes", "votes",
	}
	// format1OptionalTables were written only if the scenario requested them.
	format1OptionalTables = []Table{"arrivals", "messages"}
)

// recoverFormat1Checksums returns the checksums of the tables in directory if they give the digest in its summary, and otherwise nil.
func recoverFormat1Checksums(directory string) (map[Table]string, error) {
	var summary struct {
		Digest string `json:"digest"`
	}
	if err := ReadJSON(filepath.Join(directory, SummaryFile), &summary); err != nil {
		return nil, err
	}

	checksums := map[Table]string{}
	for _, table := range format1Tables {
		checksum, err := computeFileChecksum(TablePath(directory, table))
		if errors.Is(err, fs.ErrNotExist) {
			checksum = emptyChecksum
		} else if err != nil {
			return nil, err
		}
		checksums[table] = checksum
	}

	// A missing optional table was either empty or never written, so there is a candidate for each combination.
	candidates := []map[Table]string{checksums}
	for _, table := range format1OptionalTables {
		checksum, err := computeFileChecksum(TablePath(directory, table))
		isMissing := errors.Is(err, fs.ErrNotExist)
		if err != nil && !isMissing {
			return nil, err
		}
		for _, candidate := range candidates {
			if isMissing {
				candidates = append(candidates, maps.Clone(candidate))
				checksum = emptyChecksum
			}
			candidate[table] = checksum
		}
	}

	for _, candidate := range candidates {
		if computeDigest(candidate) == summary.Digest {
			return candidate, nil
		}
	}
	return nil, nil
}
