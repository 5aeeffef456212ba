package pbft

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// transcriptFormatter formats the output of transcript commands.
type transcriptFormatter struct {
	// blockNames are the trace names of the blocks, in order of first appearance.
	blockNames []string
}

// getBlockAlias returns the short name of a block: A to Z in order of first appearance, then AA to ZZ, and so on.
func (f *transcriptFormatter) getBlockAlias(blockName string) string {
	const letterCount = 26
	if !slices.Contains(f.blockNames, blockName) {
		f.blockNames = append(f.blockNames, blockName)
	}

	index := slices.Index(f.blockNames, blockName)
	letter := string(rune('A' + index%letterCount))
	return strings.Repeat(letter, 1+index/letterCount)
}

// formatEntries returns one line for each distinct event in entries, with the nodes that reported it.
func (f *transcriptFormatter) formatEntries(entries []trace.Entry) string {
	var lines groupedLines
	for _, entry := range entries {
		if text := f.formatRow(entry.Row); text != "" {
			lines.addLine(entry.Node, text)
		}
	}
	return lines.String()
}

// formatRow returns the text of row, or the empty string if transcripts do not show rows of its type.
func (f *transcriptFormatter) formatRow(row trace.Row) string {
	switch row := row.(type) {
	case *trace.Proposal:
		alias := f.getBlockAlias(row.Block)
		return fmt.Sprintf("propose %s at %d/%d%s", alias, row.Height, row.View, f.formatPrepared(row.PreparedView, row.Block))
	case *trace.VerdictReport:
		verdict := Reject
		if row.Accept {
			verdict = Accept
		}
		return fmt.Sprintf("%s at %d/%d", verdict, row.Height, row.View)
	case *trace.ViewChange:
		return fmt.Sprintf("call for %d/%d (%s)%s", row.Height, row.View, row.Cause, f.formatPrepared(row.PreparedView, row.PreparedBlock))
	case *trace.Commit:
		return fmt.Sprintf("COMMIT %s at height %d, time %s", f.getBlockAlias(row.Block), row.Height, row.At)
	case *trace.ProofReport:
		proof := row.Proof
		firstAlias := f.getBlockAlias(proof.FirstBlock)
		secondAlias := f.getBlockAlias(proof.SecondBlock)
		return fmt.Sprintf("prove that %s signed %s %s and %s %s", proof.Node, proof.First, firstAlias, proof.Second, secondAlias)
	}
	return ""
}

// formatPrepared returns the suffix that describes a prepared certificate, or the empty string if view is trace.NoView.
func (f *transcriptFormatter) formatPrepared(view int64, blockName string) string {
	if view == trace.NoView {
		return ""
	}
	return fmt.Sprintf(", with %s prepared in view %d", f.getBlockAlias(blockName), view)
}

// formatStatus returns the state of each replica of cluster, followed by the time and the number of frames in flight.
func (f *transcriptFormatter) formatStatus(cluster *testCluster) string {
	var lines groupedLines
	for _, replica := range cluster.replicas {
		if cluster.isCrashed[replica.Self] {
			lines.addLine(replica.Self, "down")
		} else {
			lines.addLine(replica.Self, f.formatReplicaState(replica, cluster.now))
		}
	}
	return fmt.Sprintf("%stime %s, %d frames in flight\n", &lines, cluster.now, len(cluster.inFlight))
}

func (f *transcriptFormatter) formatReplicaState(replica *Replica, now units.Time) string {
	text := fmt.Sprintf("at %d/%d", replica.round.Height, replica.round.View)
	text += f.formatPrepared(replica.prepared.getView(), replica.prepared.formatBlockName())
	if replica.timeoutDeadline != units.Never {
		text += fmt.Sprintf(", times out in %s", replica.timeoutDeadline-now)
	}
	if bufferedCount := len(slices.Concat(replica.futureMessages...)); bufferedCount > 0 {
		text += fmt.Sprintf(", holds %d early", bufferedCount)
	}
	if invalidCount := replica.Counters.InvalidMessageCount; invalidCount > 0 {
		text += fmt.Sprintf(", refused %d", invalidCount)
	}
	return text
}

// groupedLines merges the lines of nodes that have the same text, as in "n1-n3: accept at 1/0".
type groupedLines struct {
	texts       []string // in order of first appearance
	nodesByText map[string][]units.Node
}

func (g *groupedLines) addLine(node units.Node, text string) {
	if g.nodesByText == nil {
		g.nodesByText = map[string][]units.Node{}
	}
	if g.nodesByText[text] == nil {
		g.texts = append(g.texts, text)
	}
	g.nodesByText[text] = append(g.nodesByText[text], node)
}

func (g *groupedLines) String() string {
	var output strings.Builder
	for _, text := range g.texts {
		fmt.Fprintf(&output, "%s: %s\n", units.SelectNodes(g.nodesByText[text]...), text)
	}
	return output.String()
}
