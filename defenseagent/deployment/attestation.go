package deployment

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// attester computes an attestation for each round of one agent.
type attester struct {
	// node runs the agent. It is units.NoNode for the traced defense.
	node  units.Node
	agent *defenseagent.Agent
	// encodedRows contains the rows of the current round.
	encodedRows bytes.Buffer
}

// addRow processes row, which must be passed before the agent's chain changes again. It ignores rows that no defense emits.
// It returns the attestation of the round that row completes, or nil.
//
// The digest excludes the rows' times and the rewound rows, because those differ between nodes that have the same chain.
func (a *attester) addRow(row trace.Row) *trace.Attestation {
	switch row := row.(type) {
	case *trace.Flag:
		if row.Kind != trace.FlagRewound {
			flag := *row
			flag.At = 0
			a.encodeRow(flag)
		}
	case *trace.GovernanceEvent:
		event := *row
		event.At = 0
		a.encodeRow(event)
	case *trace.DefenseStep:
		step := *row
		step.At = 0
		a.encodeRow(step)
		return a.completeRound(row.Height)
	}
	return nil
}

// encodeRow appends row to a.encodedRows.
func (a *attester) encodeRow(row any) {
	err := json.NewEncoder(&a.encodedRows).Encode(row)
	if err != nil {
		// The row contains a NaN or an infinity, which JSON cannot represent.
		fmt.Fprint(&a.encodedRows, row)
	}
}

// completeRound returns the attestation of the round at height, and starts the next round.
func (a *attester) completeRound(height int64) *trace.Attestation {
	digest := sha256.Sum256(a.encodedRows.Bytes())
	a.encodedRows.Reset()
	return &trace.Attestation{Node: a.node, Height: height, Block: a.agent.Blocks()[height-1].ID, Digest: digest}
}
