package trace

import "github.com/wavetank/wavetank/units"

func init() { registerRowTypes(&TrustScore{}) }

// The values of [TrustScore.Tier], from the most trusted to the least.
const (
	TierHigh  = "high"
	TierWatch = "watch"
	TierLow   = "low"
)

// TrustScore is a validator's trust score after a round, with the terms of the trust formula.
// The terms are set under every model, although only the formula and ddqn models compute Score from them.
type TrustScore struct {
	At    units.Time `json:"t_us"`
	Round int64      `json:"round"`
	Node  units.Node `json:"node"`
	Score float64    `json:"score"` // 0 to 100
	Tier  string     `json:"tier"`
	// CorrectRate and FaultRate are the total strength of the majorities that the validator joined and opposed, per verdict.
	CorrectRate float64 `json:"correct"`
	FaultRate   float64 `json:"fault"`
	// ProposerScore is the validator's accepted proposals minus its rejected proposals, per proposal.
	ProposerScore float64 `json:"proposer"`
	// Penalty is the share of the validator's dissenting verdicts that the agent predicted. It is 0 without an agent.
	Penalty float64 `json:"penalty"`
	// ProofCount counts the equivocation proofs against the validator.
	ProofCount int64 `json:"proofs"`
	// AbsenceRate is the share of rounds in which the validator sent no verdict.
	AbsenceRate float64 `json:"absent"`
}

// Table implements [Row].
func (*TrustScore) Table() Table { return "trust" }
