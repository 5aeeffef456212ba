package dataset

import (
	"encoding/json/jsontext"

	"github.com/wavetank/wavetank/units"
)

// runRow is a row of the table runs.
type runRow struct {
	Split string `json:"split"`
}

var runsSchema = newSchema[runRow]("runs", "A row for each run.",
	newColumn("split", contentPlain, "train, validation or test. All runs of one seed share a split."),
)

// Protocol contains the parameters of a run that every participant knows. Those that do not apply to it are zero.
type Protocol struct {
	Consensus        string     `json:"consensus"`
	BlockTime        units.Time `json:"block_time_us"`
	DifficultyRule   string     `json:"difficulty_rule"`
	DifficultyWindow int64      `json:"difficulty_window"`
	DefenseWindow    int64      `json:"defense_window"`
	Timeout          units.Time `json:"timeout_us"`
}

var protocolSchema = newSchema[Protocol](featureDirectory+"protocol", "A row for each run, with the public parameters of its protocol.",
	newColumn("consensus", contentPlain, "The name of the protocol."),
	newColumn("block_time_us", contentPlain, "mining.block_time, or 0 without mining."),
	newColumn("difficulty_rule", contentPlain, "mining.difficulty.kind, or empty without mining."),
	newColumn("difficulty_window", contentPlain, "mining.difficulty.window, or 0 if the rule has no such key."),
	newColumn("defense_window", contentPlain, "defense.window, or 0 without mining."),
	newColumn("timeout_us", contentPlain, "pbft.timeout, or 0 without a PBFT committee."),
)

// The values of [Node.Role].
const (
	RoleValidator = "validator"
	RoleMiner     = "miner"
	// RoleRelay is the role of a node that neither votes nor mines.
	RoleRelay = "relay"
)

// Node is one name of a run, with its labels. A node has one name for each of its roles, and one for each of its aliases.
type Node struct {
	Name        string `json:"node"`
	IsAdversary bool   `json:"is_adversary"`
	Kind        string `json:"kind"`
	Role        string `json:"role"`
	Adversary   string `json:"adversary"`
	HasAttacked bool   `json:"has_attacked"`
	IsObserved  bool   `json:"is_observed"`
	SourceName  string `json:"source_name"`
	SourceNode  string `json:"source_node"`
}

var (
	nameColumn = newColumn("node", contentPlain, "The name of a validator or a miner, which is random and specific to the run.")
	roleColumn = newColumn("role", contentPlain, "validator, miner, or relay for a node that is neither.")
)

var observedNodesSchema = newSchema[Node](featureDirectory+"nodes", "A row for each validator, and for each other name in the features.",
	nameColumn,
	roleColumn,
)

var nodeLabelsSchema = newSchema[Node]("labels/nodes", "A row for each node in each of its roles, and for each alias in the features.",
	nameColumn,
	newColumn("is_adversary", contentPlain, "Whether an adversary controls the node in this role, even if its attack never began."),
	newColumn("kind", contentPlain, "The adversary's kind, or empty."),
	roleColumn,
	newColumn("adversary", contentPlain, "The adversary's name, or empty."),
	newColumn("has_attacked", contentPlain, "Whether the adversary's attack began before the run ended."),
	newColumn("is_observed", contentPlain, "Whether features/nodes has the name. A miner without a block is not observed."),
	newColumn("source_name", contentPlain, "The name in the run directory: a node or an alias."),
	newColumn("source_node", contentPlain, "The node in the run directory to which that name belongs."),
)

type voteLabel struct {
	Round    int64      `json:"round"`
	Node     units.Node `json:"node"`
	IsAttack bool       `json:"is_attack"`
	IsLie    *bool      `json:"is_lie"`
}

var voteLabelsSchema = newSchema[voteLabel]("labels/votes", "A row for each row of features/votes, in the same order.",
	roundColumn,
	voterColumn,
	newColumn("is_attack", contentPlain, "Whether a voting adversary sent or omitted the verdict in an attack interval."),
	newColumn("is_lie", contentPlain, "Whether the adversary replaced the honest verdict by an incorrect one.").withNullInFormat1(),
)

type blockLabel struct {
	ID       string `json:"id"`
	IsAttack bool   `json:"is_attack"`
	Owner    string `json:"owner"`
}

var blockLabelsSchema = newSchema[blockLabel]("labels/blocks", "A row for each row of features/blocks, in the same order.",
	idColumn,
	newColumn("is_attack", contentPlain, "Whether a mining adversary mined the block in an attack interval."),
	newColumn("owner", contentPlain, "The miner name of the node that mined it, which differs from the header's under an alias."),
)

type runLabel struct {
	Seed            int64          `json:"seed"`
	Scenario        string         `json:"scenario"`
	Digest          string         `json:"digest"`
	Status          string         `json:"status"`
	Duration        units.Time     `json:"duration_us"`
	AttackIntervals jsontext.Value `json:"attack_intervals"`
}

// attackInterval is an element of runLabel.AttackIntervals.
type attackInterval struct {
	Adversary string `json:"adversary"`
	From      int64  `json:"from_us"`
	Until     int64  `json:"until_us"`
}

// runLabelsSchema lacks the columns of the varied keys, which depend on the sources.
var runLabelsSchema = newSchema[runLabel]("labels/runs", "A row for each run.",
	newColumn("seed", contentPlain, "The run's seed."),
	newColumn("scenario", contentPlain, "The scenario's name."),
	newColumn("digest", contentPlain, "The digest of the trace, as in the run's summary.json and its sweep's results.csv."),
	newColumn("status", contentPlain, "passed or failed."),
	newColumn("duration_us", contentPlain, "The time at which the run stopped."),
	newColumn("attack_intervals", contentPlain, "A list of adversary, from_us and until_us, for each attack interval within the run."),
)
