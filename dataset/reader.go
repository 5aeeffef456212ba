package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Dataset is a data set that [Export] has written. It keeps no file open.
type Dataset struct {
	Manifest
	Directory string
}

// Open reads the manifest of the data set in directory.
func Open(directory string) (*Dataset, error) {
	dataset := &Dataset{Directory: directory}
	err := trace.ReadJSON(filepath.Join(directory, ManifestFile), &dataset.Manifest)
	switch {
	case errors.Is(err, fs.ErrNotExist) && pathExists(filepath.Join(directory, incompleteMarkerFile)):
		return nil, fmt.Errorf("%s is incomplete: its export is still running, or was killed", directory)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is not a data set: it has no %s; write one with wavetank export", directory, ManifestFile)
	case err != nil:
		return nil, err
	case dataset.FormatVersion != formatVersion:
		return nil, fmt.Errorf("%s has format version %d; this build reads version %d", directory, dataset.FormatVersion, formatVersion)
	}
	return dataset, nil
}

// Run contains the tables of one run that the built-in models need. In its rows, units.Node(i) is Nodes[i], [trace.Block.Miner] is
// a [Node.Name], and a column that the data set omits is zero.
type Run struct {
	ID    string
	Split string
	// Seed, Digest and Nodes are labels.
	Seed   int64
	Digest string
	// Nodes has the validators first, and each role is sorted by name.
	Nodes []Node

	Protocol         Protocol
	Rounds           []*trace.Round
	Votes            []*trace.Vote
	Proofs           []*trace.EquivocationProof
	CommitteeChanges []*trace.CommitteeChange
	// Blocks is in order of height.
	Blocks    []*trace.Block
	BestChain []*trace.BestChainBlock
}

// runLabelsReadSchema has the columns of labels/runs that a [Run] contains.
var runLabelsReadSchema = newSchema[runLabel](runLabelsSchema.path, "", column{name: "seed"}, column{name: "digest"})

// ForEachRun calls visit with each run of split, or with every run if split is "", in order of ID. It stops at the first error.
func (d *Dataset) ForEachRun(ctx context.Context, split string, visit func(*Run) error) error {
	return d.readRuns(ctx, split, visit,
		roundsTable.schema, votesTable.schema, proofsTable.schema, committeesTable.schema, blocksTable.schema, chainTable.schema)
}

// ListRuns returns every run in order of ID, with its labels and its protocol, but without the rows of its trace.
func (d *Dataset) ListRuns(ctx context.Context) (runs []*Run, err error) {
	err = d.readRuns(ctx, "", func(run *Run) error {
		runs = append(runs, run)
		return nil
	})
	return runs, err
}

// readRuns is [Dataset.ForEachRun] for runs that contain only the trace tables of traceSchemas.
func (d *Dataset) readRuns(ctx context.Context, split string, visit func(*Run) error, traceSchemas ...schema) error {
	schemas := append([]schema{runsSchema, runLabelsReadSchema, nodeLabelsSchema, protocolSchema}, traceSchemas...)
	readerByPath := map[string]*tableReader{}
	for _, schema := range schemas {
		reader, err := d.openTable(schema)
		if err != nil {
			return err
		}
		defer reader.file.Close()
		readerByPath[schema.path] = reader
	}

	for runs := readerByPath[runsSchema.path]; !runs.isAtEnd; {
		reader := &runReader{readerByPath: readerByPath, runID: runs.record[0]}
		run := reader.readRun(split)
		if err := cmp.Or(reader.err, context.Cause(ctx)); err != nil {
			return err
		}
		if reader.isSkipping {
			continue
		}
		if err := visit(run); err != nil {
			return err
		}
	}

	for _, schema := range schemas {
		if reader := readerByPath[schema.path]; !reader.isAtEnd {
			return reader.newStrayRowError()
		}
	}
	return nil
}

// runReader consumes the rows of one run from every table. It does nothing after its first error.
type runReader struct {
	readerByPath map[string]*tableReader
	runID        string
	nodeByName   map[string]units.Node
	// isSkipping is true if the run is not in the requested split, so that its rows need not be decoded.
	isSkipping bool
	err        error
}

func (r *runReader) readRun(split string) *Run {
	run := &Run{ID: r.runID, Split: r.readOnlyRow[runRow](runsSchema).Split}
	label := r.readOnlyRow[runLabel](runLabelsSchema)
	run.Seed = label.Seed
	run.Digest = label.Digest
	run.Protocol = r.readOnlyRow[Protocol](protocolSchema)
	r.isSkipping = split != "" && run.Split != split

	for _, node := range r.readRows[Node](nodeLabelsSchema) {
		run.Nodes = append(run.Nodes, *node)
	}
	roleOrder := []string{RoleValidator, RoleMiner, RoleRelay}
	slices.SortFunc(run.Nodes, func(a, b Node) int {
		return cmp.Or(cmp.Compare(slices.Index(roleOrder, a.Role), slices.Index(roleOrder, b.Role)), cmp.Compare(a.Name, b.Name))
	})
	r.nodeByName = map[string]units.Node{"": units.NoNode}
	for i, node := range run.Nodes {
		r.nodeByName[node.Name] = units.Node(i)
	}

	run.Rounds = r.readRows[trace.Round](roundsTable.schema)
	run.Votes = r.readRows[trace.Vote](votesTable.schema)
	run.Proofs = r.readRows[trace.EquivocationProof](proofsTable.schema)
	run.CommitteeChanges = r.readRows[trace.CommitteeChange](committeesTable.schema)
	run.Blocks = r.readRows[trace.Block](blocksTable.schema)
	run.BestChain = r.readRows[trace.BestChainBlock](chainTable.schema)
	return run
}

func (r *runReader) readRows[T any](schema schema) []*T {
	reader, isRequested := r.readerByPath[schema.path]
	if r.err != nil || !isRequested {
		return nil
	}
	var rows []*T
	r.err = reader.forEachRowOfRun(r.runID, func() error {
		if r.isSkipping {
			return nil
		}
		row := new(T)
		rows = append(rows, row)
		return reader.decodeRow(row, r.nodeByName)
	})
	return rows
}

// readOnlyRow reads a table that has exactly one row for each run.
func (r *runReader) readOnlyRow[T any](schema schema) T {
	rows := r.readRows[T](schema)
	if r.err == nil && len(rows) != 1 {
		r.err = fmt.Errorf("%s has %d rows for the run %.60q, expected 1", r.readerByPath[schema.path].file.Name(), len(rows), r.runID)
	}
	if r.err != nil {
		return *new(T)
	}
	return *rows[0]
}
