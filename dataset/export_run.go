package dataset

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"reflect"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/analysis/labels"
	"github.com/wavetank/wavetank/trace"
)

// runExporter appends the rows of one run to every table.
type runExporter struct {
	*exporter
	run         *sourceRun
	groundTruth *labels.Run
	names       *nameMap
}

func (e *exporter) exportRun(ctx context.Context, run *sourceRun) error {
	scenario, err := readStoredScenario(run.directory)
	if err != nil {
		return err
	}
	groundTruth, err := labels.Open(run.directory)
	if err != nil {
		return err
	}
	runExporter := &runExporter{exporter: e, run: run, groundTruth: groundTruth, names: newNameMap(run.key, scenario)}

	// The blocks are the first table, so the aliases are known in all others.
	for _, table := range e.featureTables {
		if err := cmp.Or(context.Cause(ctx), runExporter.exportFeatureTable(table)); err != nil {
			return err
		}
	}
	for _, table := range e.customTables {
		if err := runExporter.exportCustomTable(table); err != nil {
			return err
		}
	}

	runExporter.writeRow(runsSchema, &runRow{Split: e.options.SplitShares.assignSplit(run.seed)})
	runExporter.writeRow(protocolSchema, &scenario.protocol)
	runExporter.writeRunLabel()
	nodes := runExporter.labelNodes()
	runExporter.writeNodes(nodes)
	e.placements.recordRun(groundTruth.Summary.Name, run.seed, nodes, hasEqualHashrates(scenario, groundTruth))
	return nil
}

// encodeRow returns the cells of row, a pointer to the row type of schema, with the new names.
func (e *runExporter) encodeRow(schema *schema, row any) []cell {
	fields := reflect.ValueOf(row).Elem()
	cells := make([]cell, len(schema.columns))
	for i := range schema.columns {
		column := &schema.columns[i]
		if column.isNullInFormat1 && e.run.isFormat1 {
			continue
		}
		cells[i] = encodeField(fields.FieldByIndex(column.field.Index))
		cells[i].value = e.names.replaceNames(column.content, cells[i].value)
	}
	return cells
}

func (e *runExporter) writeRow(schema schema, row any) {
	e.writerByPath[schema.path].writeRow(e.run.id, e.encodeRow(&schema, row))
}

// exportFeatureTable writes the run's rows of table, and their labels if it has any.
func (e *runExporter) exportFeatureTable(table featureTable) error {
	if !pathExists(trace.TablePath(e.run.directory, table.name)) {
		return nil // the checksums have shown that it was empty or never written
	}
	sorter := rowSorter{runID: e.run.id, writer: e.writerByPath[table.path]}
	defer sorter.flushGroup()
	orderIndex := table.findColumnIndex(table.orderColumn)
	addRow := func(row any, labelCells []cell) {
		cells := e.encodeRow(&table.schema, row)
		var orderKey cell
		if orderIndex >= 0 {
			orderKey = cells[orderIndex]
		}
		sorter.addRow(orderKey, pendingRow{cells: cells, labelCells: labelCells})
	}

	switch table.name {
	case votesTable.name:
		sorter.labelWriter = e.writerByPath[voteLabelsSchema.path]
		return e.groundTruth.ForEachVote(func(vote labels.Vote) {
			label := &voteLabel{Round: vote.Round, Node: vote.Node, IsAttack: vote.IsAttack, IsLie: vote.IsLie}
			addRow(vote.Vote, e.encodeRow(&voteLabelsSchema, label))
		})
	case blocksTable.name:
		sorter.labelWriter = e.writerByPath[blockLabelsSchema.path]
		return e.forEachExportedBlock(func(block *trace.Block, label *blockLabel) { addRow(block, e.encodeRow(&blockLabelsSchema, label)) })
	default:
		return table.forEachRow(e.run.directory, func(row any) { addRow(row, nil) })
	}
}

func (e *runExporter) writeRunLabel() {
	summary := e.groundTruth.Summary
	cells := e.encodeRow(&runLabelsSchema, &runLabel{
		Seed:            summary.Seed,
		Scenario:        summary.Name,
		Digest:          summary.Digest,
		Status:          string(summary.Status),
		Duration:        analysis.TimeFromSeconds(summary.DurationSeconds),
		AttackIntervals: encodeAttackIntervals(e.groundTruth),
	})

	variedCells := make([]cell, len(e.variedKeyNames))
	for _, key := range e.run.variedKeys {
		value := jsontext.Value(key.value)
		isNumber := value.Kind() == jsontext.KindNumber && value.IsValid()
		variedCells[slices.Index(e.variedKeyNames, key.name)] = cell{value: key.value, isText: !isNumber}
	}
	e.writerByPath[runLabelsSchema.path].writeRow(e.run.id, append(cells, variedCells...))
}

// labelNodes returns the run's names with their labels, sorted by name. All features must have been written.
func (e *runExporter) labelNodes() []Node {
	var nodes []Node
	for _, identity := range e.names.identities {
		node := Node{
			Name:       identity.name,
			Role:       identity.role,
			IsObserved: identity.isObserved,
			SourceName: identity.sourceName,
			SourceNode: identity.node.String(),
		}
		label := e.groundTruth.GroundTruth.FindVotingLabel(identity.node)
		if identity.role == RoleMiner {
			label = e.groundTruth.GroundTruth.FindMiningLabel(identity.node)
		}
		if label != nil {
			node.IsAdversary = true
			node.Kind = label.Detail
			node.Adversary = label.Name
			node.HasAttacked = len(e.groundTruth.ListAttackIntervals(label.Name)) > 0
		}
		nodes = append(nodes, node)
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes
}

func (e *runExporter) writeNodes(nodes []Node) {
	for _, node := range nodes {
		e.writeRow(nodeLabelsSchema, &node)
		if node.IsObserved {
			e.writeRow(observedNodesSchema, &node)
		}
	}
}
