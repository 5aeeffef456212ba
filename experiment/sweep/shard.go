package sweep

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/keyed"
)

// Shard is one of Count equal subsets of a sweep's runs.
type Shard struct {
	// Index starts at 0, like the completion index of a Kubernetes Indexed Job.
	Index int `json:"index"`
	Count int `json:"count"`
}

// wholeSweep is the shard that contains every run.
var wholeSweep = Shard{Index: 0, Count: 1}

// shardOffsetKey is the random key from which Shard.containsRun draws its offsets. It is the same in every sweep.
var shardOffsetKey = keyed.New(0, "shards")

// ParseShard parses text of the form index/count, such as 0/8.
func ParseShard(text string) (Shard, error) {
	indexText, countText, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(indexText))
	count, countErr := strconv.Atoi(strings.TrimSpace(countText))
	if indexErr != nil || countErr != nil {
		return Shard{}, fmt.Errorf("--shard %s: write i/n with two integers, such as 0/8", text)
	}

	shard := Shard{Index: index, Count: count}
	return shard, shard.validateRange()
}

func (s Shard) validateRange() error {
	if s.Count < 1 || s.Count > MaxRuns {
		return fmt.Errorf("--shard %s: a sweep has from 1 to %d shards", s, MaxRuns)
	}
	if s.Index < 0 || s.Index >= s.Count {
		return fmt.Errorf("--shard %s: %d shards are numbered from 0 to %d", s, s.Count, s.Count-1)
	}
	return nil
}

// String returns the shard in the format of [ParseShard].
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// containsRun reports whether the run is assigned to s. Stored shards depend on this assignment, so it is part of the file
// format.
//
// Each group of s.Count consecutive runs is distributed round-robin, so adding seeds moves no run to another shard. Each
// group starts at a pseudorandom offset, because with a fixed one a shard could receive only a single variant.
func (s Shard) containsRun(runIndex int) bool {
	groupIndex := uint64(runIndex / s.Count)
	offset := int(shardOffsetKey.At(groupIndex) % uint64(s.Count))
	return (runIndex+offset)%s.Count == s.Index
}
