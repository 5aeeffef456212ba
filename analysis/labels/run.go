package labels

import (
	"fmt"
	"path/filepath"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Run labels the rows of one run directory. Its memory grows with the run's rounds and labels, and it streams the votes and blocks.
type Run struct {
	// Summary is the run's summary.json.
	Summary *analysis.Summary
	// GroundTruth tells which adversary a node belongs to, and which node mined a block.
	GroundTruth *analysis.GroundTruth

	directory string
	// isFormat1 is true for a run whose votes have no time, and whose labels do not record lies.
	isFormat1 bool
	endTime   units.Time
	// intervalsByAdversary contains the parts of each adversary's attack intervals that are before endTime.
	intervalsByAdversary analysis.AttackSchedule
}

// Open reads the summary and the labels of the completed run in directory.
func Open(directory string) (*Run, error) {
	manifest, err := trace.ReadManifest(directory)
	if err != nil {
		return nil, err
	}
	if !manifest.Completed {
		return nil, fmt.Errorf("%s contains a run that did not complete, so its rows cannot be labeled; run it again", directory)
	}

	run := &Run{
		Summary:              &analysis.Summary{},
		GroundTruth:          analysis.NewGroundTruth(),
		directory:            directory,
		isFormat1:            manifest.FormatVersion == 1,
		intervalsByAdversary: analysis.AttackSchedule{},
	}
	if err := trace.ReadJSON(filepath.Join(directory, trace.SummaryFile), run.Summary); err != nil {
		return nil, err
	}
	if err := trace.ForEachRow(directory, run.GroundTruth.Observe); err != nil {
		return nil, err
	}

	run.endTime = analysis.TimeFromSeconds(run.Summary.DurationSeconds)
	for name, metrics := range run.Summary.Adversaries {
		if metrics == nil {
			return nil, fmt.Errorf("%s: adversaries.%s is null", filepath.Join(directory, trace.SummaryFile), name)
		}
		run.intervalsByAdversary[name] = metrics.ListAttackIntervals().Clamp(0, run.endTime)
	}
	return run, nil
}

// ListAttackIntervals returns the times at which the named adversary attacked. It is empty if the attack never began.
func (r *Run) ListAttackIntervals(adversaryName string) units.Intervals {
	return r.intervalsByAdversary[adversaryName]
}

// Block is a mined block with its ground truth.
type Block struct {
	*trace.Block
	// Node mined the block, whatever name its header has.
	Node units.Node
	// IsAttack is true if Node belongs to a mining adversary and mined the block in one of its attack intervals.
	// On the final best chain after the warmup, these are the positives of the summary's defense.recall.
	IsAttack bool
}

// ForEachBlock calls visit with each row of the blocks table, in order. A run without mining has none.
func (r *Run) ForEachBlock(visit func(Block)) error {
	return trace.ForEachRow(r.directory, func(block *trace.Block) {
		isAttack := r.GroundTruth.IsAttackBlock(r.intervalsByAdversary, block)
		visit(Block{Block: block, Node: r.GroundTruth.ResolveMiner(block), IsAttack: isAttack})
	})
}
