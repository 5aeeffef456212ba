package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

var (
	// dictionaryEntryPattern captures the key and the value of a Python dictionary entry, such as 'latency': np.float64(10.0).
	dictionaryEntryPattern = regexp.MustCompile(`['"]([^'"]+)['"]: *(?:np\.\w+\()?['"]?([^,'")}]+)`)
	// twoNumbersPattern matches a cell that is really two cells of a line whose separator differs from that of the table.
	twoNumbersPattern = regexp.MustCompile(`^[\d.]+\s+[\d.]+(\s|$)`)
)

// edgeListParser passes the rows of an edge list to a mapBuilder.
type edgeListParser struct {
	*mapBuilder
	edgeColumns
	// nodeIDByFoldedID detects distinct IDs whose differences are likely to be typing errors.
	nodeIDByFoldedID map[string]string
	// numberByNodeID has the nodes with numeric IDs.
	numberByNodeID map[string]uint64
}

// parseEdgeList parses a table with one edge in each row. The columns are source, target and an optional delay,
// unless a header names them. The nodes are in ascending order if all IDs are numeric, and otherwise in order of appearance.
func parseEdgeList(text string, builder *mapBuilder) error {
	text, dictionaryByLine := extractDictionaries(text)
	edgeTable, err := table.Parse(text, MaxEdges+maxTitleRows, errTooManyEdges)
	if err != nil {
		return err
	}
	if isNamedMatrix(edgeTable) {
		return errors.New("is a matrix, not an edge list; use it as the path of the latency kind matrix")
	}
	columns, rows, err := detectEdgeColumns(edgeTable)
	if err != nil {
		return err
	}
	if err := normalizeNumbers(rows, edgeTable.Separator, columns.sourceColumn, columns.targetColumn); err != nil {
		return err
	}

	p := &edgeListParser{builder, columns, map[string]string{}, map[string]uint64{}}
	p.graphAttributes[roleDirected] = "true" // A pair that is listed in both directions has a delay for each.
	p.edges = make([]parsedEdge, 0, len(rows))
	for _, row := range rows {
		if err := p.addRow(row, dictionaryByLine[row.Line]); err != nil {
			return fmt.Errorf("line %d: %w", row.Line, err)
		}
	}

	if len(p.numberByNodeID) < len(p.nodes) {
		return nil
	}
	slices.SortStableFunc(p.nodes, func(a, b parsedNode) int { return cmp.Compare(p.numberByNodeID[a.id], p.numberByNodeID[b.id]) })
	return p.checkFirstRow(rows)
}

// extractDictionaries removes from each line of text the Python dictionary of edge attributes that NetworkX writes.
// It leaves those beyond the limit on edges, since such a file is rejected.
func extractDictionaries(text string) (tableText string, dictionaryByLine map[int]string) {
	var remainder strings.Builder
	remainder.Grow(len(text))
	dictionaryByLine = map[int]string{}
	lineNumber := 0
	for line := range strings.Lines(text) {
		lineNumber++
		openIndex, closeIndex := strings.IndexByte(line, '{'), strings.LastIndexByte(line, '}')
		if 0 <= openIndex && openIndex < closeIndex && !table.IsCommentLine(line) && len(dictionaryByLine) <= MaxEdges {
			dictionaryByLine[lineNumber], line = line[openIndex:closeIndex], line[:openIndex]+line[closeIndex+1:]
		}
		remainder.WriteString(line)
	}
	return remainder.String(), dictionaryByLine
}

// addRow adds the edge in row, with any new endpoints. dictionary has further attributes of the edge, or is "".
func (p *edgeListParser) addRow(row table.Row, dictionary string) error {
	var attributes attributeSet
	if err := p.recordAttributes(row, &attributes); err != nil {
		return err
	}
	for _, match := range dictionaryEntryPattern.FindAllStringSubmatch(dictionary, maxAttributeCount) {
		attributes.record(p.classifyKey(match[1]), match[2])
	}

	sourceID, sourceErr := p.getOrAddNode(row.Cell(p.sourceColumn), row.Line)
	targetID, targetErr := p.getOrAddNode(row.Cell(p.targetColumn), row.Line)
	if err := cmp.Or(sourceErr, targetErr); err != nil {
		return err
	}
	return p.addEdge(sourceID, targetID, &attributes, row.Line)
}

// getOrAddNode returns the ID of the node that a nonempty cell names, and adds that node if it is new. The ID of 7.0 is 7.
func (p *edgeListParser) getOrAddNode(cell string, line int) (string, error) {
	if p.nodeIDByFoldedID[cell] == cell { // This is the usual case for a numeric ID, and is much faster.
		return cell, nil
	}
	id := strings.ReplaceAll(cell, "\u00a0", " ")
	number, isNumeric := parseNodeNumber(id)
	if isNumeric && id[0] != 'n' {
		id = strconv.FormatUint(number, 10)
	}

	foldedID := strings.TrimRight(foldText(id, " \t"), ".")
	switch existingID := p.nodeIDByFoldedID[foldedID]; {
	case existingID == id:
		return id, nil
	case existingID != "":
		return "", fmt.Errorf("%.40q and %.40q may be one node or two; make the ids identical, or clearly different", cell, existingID)
	case twoNumbersPattern.MatchString(id):
		return "", fmt.Errorf("%.40q is one cell; use the same separator on every line", cell)
	case isNumeric:
		p.numberByNodeID[id] = number
	}
	p.nodeIDByFoldedID[foldedID] = id
	return id, p.addNode(id, new(attributeSet), line)
}

// parseNodeNumber parses a numeric ID: 7, n7, or 7.0, which NumPy and pandas write if another column has fractions.
func parseNodeNumber(id string) (number uint64, isNumeric bool) {
	number, err := strconv.ParseUint(strings.TrimPrefix(id, "n"), 10, 64)
	if err == nil || !strings.Contains(id, ".") {
		return number, err == nil
	}
	const exactIntegerLimit = 1 << 53 // A float64 represents every integer below this.
	value, err := strconv.ParseFloat(id, 64)
	return uint64(value), err == nil && value >= 0 && value < exactIntegerLimit && value == float64(uint64(value))
}

// checkFirstRow rejects a list of numeric IDs whose first row may be a numeric header. As an edge, that row would add
// a link or a node, or lower the delay of a link.
func (p *edgeListParser) checkFirstRow(rows []table.Row) error {
	const minRowCount = 4 // A shorter list matches these patterns by chance too often.
	if len(rows) < minRowCount || p.hasHeader {
		return nil
	}

	firstRow, firstEdge := rows[0], p.edges[0]
	firstNumber, _ := strconv.Atoi(firstRow.Cell(0))
	secondNumber, _ := strconv.Atoi(firstRow.Cell(1))
	// The first row may itself have added two nodes. A cycle of n edges can start with the edge "n n-1".
	mayBeNodeCount := len(p.nodes)-2 <= firstNumber && firstNumber <= len(p.nodes) && firstNumber != len(rows)
	contradictsFirstEdge := func(edge parsedEdge) bool {
		endpoints := edge.sourceID + " " + edge.targetID
		return (endpoints == "0 1" || endpoints == "1 0") && edge.delayText != firstEdge.delayText
	}

	const remedy = "start it with #, or move it down if it is an edge"
	switch {
	case len(firstRow.Cells) == 2 && len(rows[1].Cells) == 3 && firstNumber+secondNumber == len(rows)-1:
		return newUnsupportedFormatError("Inet, with the node count and the edge count above rows of coordinates")
	case len(firstRow.Cells) == 2 && mayBeNodeCount && secondNumber == len(rows)-1:
		return fmt.Errorf("line %d: may be the node count and the edge count; %s", firstRow.Line, remedy)
	case len(firstRow.Cells) == 3 && isIndexSequence(firstRow.Cells) && slices.ContainsFunc(p.edges, contradictsFirstEdge):
		return fmt.Errorf("line %d: may be the column indexes that pandas writes; %s", firstRow.Line, remedy)
	}
	return nil
}
