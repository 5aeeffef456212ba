package trace

import "github.com/wavetank/wavetank/units"

func init() { registerRowTypes(&ReconfigurationCommand{}, &CommitteeChange{}) }

// The values of [ReconfigurationCommand.Change] and [CommitteeChange.Change].
const (
	// ChangeBarProposer removes a validator from the proposer rotation. It remains a member.
	ChangeBarProposer = "bar"
	// ChangeRestoreProposer returns a barred validator to the proposer rotation.
	ChangeRestoreProposer = "restore"
	// ChangeRemoveMember permanently removes a validator from the committee.
	ChangeRemoveMember = "unseat"
)

// ReconfigurationCommand is the trust agent's command to propose a change of the committee.
// It has no effect until a block that carries it is committed.
type ReconfigurationCommand struct {
	Number  int // sequence number, from 1
	Change  string
	Subject units.Node // the validator to which Change applies
}

// Table implements [Row].
func (*ReconfigurationCommand) Table() Table { return TableUnstored }

// CommitteeChange records that a validator adopted a new committee, on a certificate of the block that carries the change.
// A validator that skips that block while catching up has no row.
type CommitteeChange struct {
	At   units.Time `json:"t_us"`
	Node units.Node `json:"node"`
	// Height is the first height that the new committee decides.
	Height int64 `json:"height"`
	// Number counts the changes so far, including this one.
	Number  int        `json:"number"`
	Change  string     `json:"change"`
	Subject units.Node `json:"subject"` // the validator to which Change applies
	// Members and Proposers are selections, such as "n0-n5, n7".
	Members   string `json:"members"`
	Proposers string `json:"proposers"`
	Quorum    int    `json:"quorum"`
}

// Table implements [Row].
func (*CommitteeChange) Table() Table { return "committees" }
