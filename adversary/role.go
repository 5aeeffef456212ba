package adversary

// Role contains the scenario key that limits an attack to a validator's proposals or to its votes.
type Role struct {
	AttackRole string `yaml:"as" enum:"both,proposer,voter" help:"Whether the adversary attacks with its proposals, with its votes, or with both."`
}

// The values of Role.AttackRole.
const (
	roleBoth     = "both"
	roleProposer = "proposer"
	roleVoter    = "voter"
)

func (r Role) attacksAsProposer() bool { return r.AttackRole != roleVoter }

func (r Role) attacksAsVoter() bool { return r.AttackRole != roleProposer }
