package scenario

import (
	"fmt"

	"github.com/wavetank/wavetank/adversary"
)

// listToleranceNotes describes the adversaries under which a registered protocol guarantees nothing. They are not errors, since
// an experiment may break a protocol on purpose. The built-in protocols report this as pbft.bound_exceeded.
func (s *Scenario) listToleranceNotes() (notes []string) {
	spec := &s.ProtocolSpec
	if !s.HasOutsideProtocol() || spec.NeverCommits {
		return nil
	}

	if faultyCount := len(s.FaultyValidators().Nodes); faultyCount > spec.FaultTolerance {
		notes = append(notes, fmt.Sprintf("adversaries control %d of %d members, but the protocol %s tolerates %d (Spec.FaultTolerance), "+
			"so a violation need not be a bug", faultyCount, len(s.Members()), s.Consensus.Kind, spec.FaultTolerance))
	}
	if spec.ToleratesByzantine {
		return notes
	}

	for name, attacker := range s.FilterAdversaries[adversary.Config]() {
		possibleFailures := "a violation or a panic"
		switch attacker.(type) {
		case *adversary.Silent:
			continue
		case *adversary.Delay, *adversary.Drop, *adversary.Replay:
			// A network can do the same, so safety must hold. But a leader's heartbeats, for example, can prevent its replacement.
			possibleFailures = "a violation of progress"
		}
		notes = append(notes, fmt.Sprintf("adversaries.%s does more than crash, and the protocol %s tolerates only crashes "+
			"(Spec.ToleratesByzantine is false), so %s need not be a bug", name, s.Consensus.Kind, possibleFailures))
	}
	return notes
}
