package rounds

import (
	"reflect"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

const (
	testValidatorCount = 4
	testHeightCount    = 6
	// byzantineNode is the proposer of view 0 of height 4.
	byzantineNode units.Node = 3
)

// assembleRows returns the rounds and votes of a run in which height h is proposed at the time of h seconds, and then accepted by
// every validator. earlyReports are observed before them.
func assembleRows(earlyReports ...trace.Row) []trace.Row {
	config := pbft.DefaultConfig()
	config.Validators = units.SelectNodes(units.ListFirstNodes(testValidatorCount)...)
	config.Timeout = units.Second

	var rows []trace.Row
	assembler := New(pbft.NewRules(config, 1), func(row trace.Row) { rows = append(rows, row) })
	for _, report := range earlyReports {
		assembler.Observe(report)
	}

	for height := int64(1); height <= testHeightCount; height++ {
		now := units.Time(height) * units.Second
		proposer := units.Node((height - 1) % testValidatorCount)
		assembler.Step(now, nil)
		assembler.Observe(&trace.Proposal{At: now, Node: proposer, Height: height, Block: "b", PreparedView: trace.NoView})
		for _, node := range config.Validators.Nodes {
			assembler.Observe(&trace.VerdictReport{At: now, Node: node, Height: height, Accept: true})
		}
		assembler.Observe(&trace.CertificateReport{At: now + units.Millisecond, Node: proposer, Height: height, Block: "b"})
	}
	assembler.Finish((testHeightCount+1)*units.Second, nil)

	// The order of rows matters only within a table.
	return slices.DeleteFunc(rows, func(row trace.Row) bool {
		return row.Table() == new(trace.Certificate).Table() || row.Table() == trace.TableUncountedVotes
	})
}

func TestMessagesForUnreachedRoundsDoNotChangeRows(t *testing.T) {
	expected := assembleRows()
	if expectedCount := testHeightCount * (1 + testValidatorCount); len(expected) != expectedCount {
		t.Fatalf("row count = %d, expected %d", len(expected), expectedCount)
	}

	for name, report := range map[string]trace.Row{
		"verdict for a later height": &trace.VerdictReport{Node: byzantineNode, Height: 1000},
		"verdict for a later view":   &trace.VerdictReport{Node: byzantineNode, Height: 2, View: 5},
		"proposal for a later view":  &trace.Proposal{Node: byzantineNode, Height: 1, View: 3},
		"proposal before its height": &trace.Proposal{Node: byzantineNode, Height: 4, Block: "b", PreparedView: trace.NoView},
	} {
		if actual := assembleRows(report); !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: the %d rounds and votes differ from the expected %d", name, len(actual), len(expected))
		}
	}
}
