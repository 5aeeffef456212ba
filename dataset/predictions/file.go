package predictions

// This file reads the user's table, and matches its rows with the nodes of the data set.

import (
	"fmt"

	"github.com/wavetank/wavetank/dataset"
	"github.com/wavetank/wavetank/internal/table"
)

// The indexes of the fields of fileSchema.
const (
	runIDField = iota
	nodeField
	scoreField
)

var fileSchema = table.Schema{
	Fields: []table.Field{
		runIDField: {Names: []string{"run_id"}},
		nodeField:  {Names: []string{"node"}},
		scoreField: {Names: []string{"score"}},
	},
	Hint:     "a table of predictions needs run_id, node and score",
	ListKeys: []string{"predictions"},
}

// nodeKey identifies a node of a data set.
type nodeKey struct{ runID, name string }

// fileRow locates the row of a node. The zero value means that the file has none.
type fileRow struct{ line, index int }

// predictionFile contains the rows of the user's table.
type predictionFile struct {
	path string
	// rowByNode has an entry for each node of the data set.
	rowByNode map[nodeKey]fileRow
	// scores is indexed by fileRow.index.
	scores []float64
}

// readFile reads the table at path. Each row must have a finite score, and be the only row for a node of one of runs.
func readFile(path string, runs []*dataset.Run) (*predictionFile, error) {
	file := &predictionFile{path: path, rowByNode: map[nodeKey]fileRow{}}
	isKnownRunID := map[string]bool{}
	for _, run := range runs {
		isKnownRunID[run.ID] = true
		for _, node := range run.Nodes {
			file.rowByNode[nodeKey{runID: run.ID, name: node.Name}] = fileRow{}
		}
	}

	scores := table.NumberColumn{Name: "score"}
	rowCount := 0
	err := fileSchema.ReadFile(path, func(record table.Record) error {
		key := nodeKey{runID: record.Value(runIDField), name: record.Value(nodeField)}
		earlierRow, isKnownNode := file.rowByNode[key]
		switch {
		case !isKnownRunID[key.runID]:
			return fmt.Errorf("the data set has no run_id %.60q; use the IDs in its table runs", key.runID)
		case !isKnownNode:
			return fmt.Errorf("the run %s has no node %.60q; use the names in features/nodes", key.runID, key.name)
		case earlierRow.line > 0:
			return fmt.Errorf("the node %s of the run %s already has a score on line %d", key.name, key.runID, earlierRow.line)
		}
		file.rowByNode[key] = fileRow{line: record.Line, index: rowCount}
		rowCount++
		return scores.Append(record.Value(scoreField), record.Line)
	})
	if err != nil {
		return nil, err
	}

	file.scores, err = scores.ResolveValues(path)
	return file, err
}

// validateCoverage returns an error unless the file has a row for each observed node of role in runs.
func (f *predictionFile) validateCoverage(runs []*dataset.Run, role string) error {
	var missingNodes []nodeKey
	requiredCount := 0
	for _, run := range runs {
		for node := range iterateScoredNodes(run, role) {
			requiredCount++
			if key := (nodeKey{runID: run.ID, name: node.Name}); f.rowByNode[key].line == 0 {
				missingNodes = append(missingNodes, key)
			}
		}
	}
	if len(missingNodes) == 0 {
		return nil
	}

	remedy := "each one in features/nodes needs a row"
	if len(missingNodes) == requiredCount {
		remedy += ", unless --role or --split selects others"
	}
	return fmt.Errorf("%s: has no score for the node %s of the run %s; it lacks %d of the %d %ss of the %s split, and %s",
		f.path, missingNodes[0].name, missingNodes[0].runID, len(missingNodes), requiredCount, role, runs[0].Split, remedy)
}

func (f *predictionFile) getScore(run *dataset.Run, name string) float64 {
	return f.scores[f.rowByNode[nodeKey{runID: run.ID, name: name}].index]
}
