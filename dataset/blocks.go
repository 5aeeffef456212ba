package dataset

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/analysis/labels"
	"github.com/wavetank/wavetank/trace"
)

// forEachExportedBlock calls visit with the blocks to export, in order of height, since the trace's order is that of the true mining
// times. It adds their aliases to the names.
func (e *runExporter) forEachExportedBlock(visit func(*trace.Block, *blockLabel)) error {
	var blocks []labels.Block
	if err := e.groundTruth.ForEachBlock(func(block labels.Block) { blocks = append(blocks, block) }); err != nil {
		return err
	}
	slices.SortFunc(blocks, func(a, b labels.Block) int { return cmp.Compare(a.Height, b.Height) })

	if !e.inclusion.contains(includeWithheldBlocks) {
		isWithheld, err := e.findWithheldBlocks(blocks)
		if err != nil {
			return err
		}
		blocks = slices.DeleteFunc(blocks, func(block labels.Block) bool { return isWithheld[block.ID] })
	}

	for _, block := range blocks {
		e.names.addMiner(block.Miner, block.Node)
		label := &blockLabel{ID: block.ID, IsAttack: block.IsAttack}
		if owner := e.names.minerByName[block.Node.String()]; owner != nil {
			label.Owner = owner.name
		}
		visit(block.Block, label)
	}
	return nil
}

// findWithheldBlocks returns the IDs of the blocks of an attack that no honest node had and that are off the final best chain.
// blocks must be in order of height.
//
// A format-1 run has no labels for that. There, a block counts as withheld unless the observer adopted it or a descendant.
func (e *runExporter) findWithheldBlocks(blocks []labels.Block) (map[string]bool, error) {
	hasLabel := map[string]bool{}
	labelsErr := forEachStoredRow(e.run, func(label *trace.Label) {
		if label.Kind == trace.LabelWithheld {
			hasLabel[label.Block] = true
		}
	})
	isWithheld := map[string]bool{}
	for _, block := range blocks {
		if block.IsAttack && (hasLabel[block.ID] || e.run.isFormat1) {
			isWithheld[block.ID] = true
		}
	}
	if labelsErr != nil || len(isWithheld) == 0 {
		return nil, labelsErr
	}

	chainErr := forEachStoredRow(e.run, func(block *trace.BestChainBlock) { delete(isWithheld, block.ID) })
	tipsErr := forEachStoredRow(e.run, func(tip *trace.TipChange) { delete(isWithheld, tip.ID) })
	for _, block := range slices.Backward(blocks) {
		if !isWithheld[block.ID] {
			delete(isWithheld, block.Parent)
		}
	}
	return isWithheld, cmp.Or(chainErr, tipsErr)
}

// forEachStoredRow is [trace.ForEachRow] for a table that the run may not have.
func forEachStoredRow[T any, P trace.RowPointer[T]](run *sourceRun, visit func(P)) error {
	if !pathExists(trace.TablePath(run.directory, P(new(T)).Table())) {
		return nil // the checksums have shown that it was empty or never written
	}
	return trace.ForEachRow(run.directory, visit)
}
