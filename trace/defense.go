package trace

import "github.com/wavetank/wavetank/units"

func init() { registerRowTypes(&Flag{}, &DefenseStep{}, &Penalty{}, &DetectionFeedback{}) }

// The values of [Flag.Kind].
const (
	// FlagRaised freezes the penalty share of the operator's unvested rewards, and of the rewards that it earns afterward.
	FlagRaised = "flagged"
	// FlagConfirmed forfeits the frozen rewards, and the penalty share of each later reward for as long as the evidence persists.
	FlagConfirmed = "confirmed"
	// FlagReleased returns the frozen rewards, because the evidence did not persist through the cooldown.
	FlagReleased = "released"
	// FlagCleared ends a confirmed flag.
	FlagCleared = "cleared"
	// FlagRewound records that a reorg reverted the earlier rows of the flags, params and governance tables above its Height.
	FlagRewound = "rewound"
)

// Flag records a change of an operator's flag state in the defense, and the evidence for that change.
type Flag struct {
	At units.Time `json:"t_us"`
	// Height is the height of the last block that the defense evaluated.
	Height   int64  `json:"height"`
	Kind     string `json:"kind"`
	Operator string `json:"operator"`
	// BlockCount counts the blocks whose penalty share this row freezes, forfeits or returns: the operator's blocks from FromHeight on.
	BlockCount int64 `json:"blocks"`
	FromHeight int64 `json:"from_height"`
	// Score, PValue, LogLikelihoodRatio and AdvantagePercent are the evidence. They are nil if it has become too weak to report.
	Score              *float64 `json:"score"`
	PValue             *float64 `json:"p"`
	LogLikelihoodRatio *float64 `json:"log_ratio"`
	AdvantagePercent   *float64 `json:"advantage_pct"`
	Pattern            string   `json:"pattern"`
	// EvidenceBlockCount counts the blocks, among the last HorizonBlocks, on which the evidence is based.
	// If IsCohort is true, those are the blocks of all operator names that have no history.
	EvidenceBlockCount int64 `json:"seen"`
	HorizonBlocks      int64 `json:"horizon"`
	IsCohort           bool  `json:"cohort"`
	// Group is the first name in a group of GroupSize operator names that act together.
	Group     string `json:"group"`
	GroupSize int64  `json:"group_size"`
	// Theta and Alpha are the thresholds that were in force, and HypothesisCount counts the operators that were tested.
	Theta           float64 `json:"theta"`
	Alpha           float64 `json:"alpha"`
	HypothesisCount int64   `json:"tested"`
}

// Table implements [Row].
func (*Flag) Table() Table { return "flags" }

// DefenseStep records one step of the defense: the controller's observation, and the parameters that it set for the next step.
type DefenseStep struct {
	At       units.Time `json:"t_us"`
	Height   int64      `json:"height"`
	Action   string     `json:"action"`
	Theta    float64    `json:"theta"`
	Alpha    float64    `json:"alpha"`
	Cooldown int64      `json:"cooldown"`
	// Violation is true if the controller exceeded the parameter bounds or the daily drift limits.
	Violation bool `json:"violation"`
	// Reward is the reward that this step gave for the controller's previous action.
	Reward float64 `json:"reward"`

	// These are the controller's features, except for the three parameters above. docs/defense-agent.md defines them.
	MeanInterval   float32 `json:"mean_interval"`
	IntervalSD     float32 `json:"interval_sd"`
	Suspects       float32 `json:"suspects"`
	ProfitProxy    float32 `json:"profit_proxy"`
	VarianceScaled float32 `json:"variance_scaled"`
	FPREstimate    float32 `json:"fpr_estimate"`
	Penalties      float32 `json:"penalties"`
	Thrash         float32 `json:"thrash"`
	InCooldown     float32 `json:"in_cooldown"`

	Balance
}

// Table implements [Row].
func (*DefenseStep) Table() Table { return "params" }

// Balance contains the totals of the reward ledger, in block rewards. Paid + Held + Forfeited = Mined.
type Balance struct {
	Mined float64 `json:"mined"`
	Paid  float64 `json:"paid"`
	// Held is the total that is still locked, because it is unvested or under a flag. Frozen is the part of Held that is under a flag.
	Held      float64 `json:"held"`
	Frozen    float64 `json:"frozen"`
	Forfeited float64 `json:"forfeited"`
}

// Penalty records a block of the observer's last best chain whose penalty share was forfeited or is still frozen.
type Penalty struct {
	Height   int64  `json:"height"`
	ID       string `json:"id"`
	Operator string `json:"operator"`
	// Forfeited and Frozen are shares of the block's reward. One of them is 0.
	Forfeited float64 `json:"forfeited"`
	Frozen    float64 `json:"frozen"`
	// DecidedHeight is the height of the step that forfeited the share, or that raised the flag.
	DecidedHeight int64 `json:"decided_height"`
}

// Table implements [Row].
func (*Penalty) Table() Table { return "penalties" }

// DetectionFeedback is the command that gives an adaptive adversary the defense's response to its recent blocks.
type DetectionFeedback struct {
	// Mined counts the adversary's recent blocks, and Flagged counts those of them that were flagged.
	Mined, Flagged int64
}

// Table implements [Row].
func (*DetectionFeedback) Table() Table { return TableUnstored }
