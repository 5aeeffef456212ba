package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/units"
)

const maxAdversaryNameBytes = 64

// AdversaryNames returns the names of the adversaries, sorted.
func (s *Scenario) AdversaryNames() []string { return slices.Sorted(maps.Keys(s.Adversaries)) }

// FilterAdversaries yields, in order of name, the adversaries whose config is a T, such as [adversary.Miner].
func (s *Scenario) FilterAdversaries[T adversary.Config]() iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, name := range s.AdversaryNames() {
			if match, ok := s.Adversaries[name].Value.(T); ok && !yield(name, match) {
				return
			}
		}
	}
}

// IsHonest reports whether a node belongs to no adversary.
func (s *Scenario) IsHonest(id units.Node) bool {
	for _, choice := range s.Adversaries {
		if choice.Value.Common().Nodes.Contains(id) {
			return false
		}
	}
	return true
}

// listHonestMiners returns, in ascending order, the nodes that belong to no mining adversary. A voting adversary's nodes mine and
// relay honestly. They are included, because a role that is drawn from these nodes would otherwise reveal them in the trace.
func (s *Scenario) listHonestMiners() []units.Node {
	isAttacker := make([]bool, s.Nodes)
	for _, attacker := range s.FilterAdversaries[adversary.Miner]() {
		for _, id := range attacker.Common().Nodes.Nodes {
			isAttacker[id] = true
		}
	}
	return slices.DeleteFunc(units.ListFirstNodes(s.Nodes), func(id units.Node) bool { return isAttacker[id] })
}

// nodeOwners maps a node to the name of its adversary. A node belongs to at most one that mines, and one that votes.
type nodeOwners struct {
	mining, voting map[units.Node]string
}

// assignAdversaryNodes selects the nodes of each adversary whose keys were decoded without a problem.
func (s *Scenario) assignAdversaryNodes(decoder *config.Decoder) error {
	// Adversaries that name their nodes go first, so that no random draw takes one of those nodes.
	var withNamedNodes, minersWithCount, votersWithCount []string
	for _, name := range s.AdversaryNames() {
		if decoder.HasProblem(config.JoinKey("adversaries", name)) {
			continue
		}
		switch attacker := s.Adversaries[name].Value; {
		case len(attacker.Common().Nodes.Nodes) > 0:
			withNamedNodes = append(withNamedNodes, name)
		case adversary.IsMiner(attacker):
			minersWithCount = append(minersWithCount, name)
		default:
			votersWithCount = append(votersWithCount, name)
		}
	}

	// Voting adversaries draw last and in order of start time, so that one whose attack never begins changes no other draw.
	slices.SortStableFunc(votersWithCount, func(a, b string) int {
		return cmp.Compare(s.Adversaries[a].Value.Common().StartTime(), s.Adversaries[b].Value.Common().StartTime())
	})

	var errs []error
	owners := nodeOwners{mining: map[units.Node]string{}, voting: map[units.Node]string{}}
	for _, name := range slices.Concat(withNamedNodes, minersWithCount, votersWithCount) {
		err := s.validateAdversary(name, decoder)
		if err == nil {
			err = s.selectAdversaryNodes(name, owners)
		}
		errs = append(errs, config.WrapKeyError(config.JoinKey("adversaries", name), err))
	}
	return errors.Join(errs...)
}

func (s *Scenario) validateAdversary(name string, decoder *config.Decoder) error {
	attacker := s.Adversaries[name].Value
	hasReservedCharacter := strings.ContainsAny(name, ".[]=") || strings.ContainsFunc(name, unicode.IsControl)
	_, isWrapper := attacker.(adversary.NodeWrapper)
	switch isMiner := adversary.IsMiner(attacker); {
	case name == "" || len(name) > maxAdversaryNameBytes || hasReservedCharacter:
		return fmt.Errorf("a name has 1 to %d characters, and no dots, square brackets or equals signs, which --set uses",
			maxAdversaryNameBytes)
	case isMiner && !s.HasMining():
		return config.Errorf("kind", "attacks mining, and no node mines under consensus %s; use pow or hybrid", s.Consensus.Kind)
	case !isMiner && !s.HasCommittee() && (!isWrapper || !s.HasOutsideProtocol()):
		return config.Errorf("kind", "attacks PBFT, which does not run under consensus %s; use pbft or hybrid", s.Consensus.Kind)
	}
	isKeySet := func(key string) bool { return decoder.IsKeySet(config.JoinKey("adversaries", name) + "." + key) }
	return attacker.Common().ResolveSchedule(s.Duration, isKeySet)
}

// selectAdversaryNodes resolves the nodes of one adversary, by default one node, and records them in owners.
// A voting adversary draws members, or any nodes of a protocol that has none. A mining adversary draws validators only when no
// other node is left, and regardless of the voting adversaries.
func (s *Scenario) selectAdversaryNodes(name string, owners nodeOwners) error {
	attacker := s.Adversaries[name].Value
	selection := &attacker.Common().Nodes
	if selection.IsEmpty() {
		selection.Count = 1
	}

	isMiner := adversary.IsMiner(attacker)
	committee := units.SelectNodes(s.Members()...)
	isEligibleVoter := func(id units.Node) bool {
		return committee.Contains(id) || (s.HasOutsideProtocol() && committee.IsEmpty())
	}
	var freeValidators, freeOthers []units.Node
	for _, id := range units.ListFirstNodes(s.Nodes) {
		if owners.mining[id] != "" || (!isMiner && owners.voting[id] != "") {
			continue
		}
		if isEligibleVoter(id) {
			freeValidators = append(freeValidators, id)
		} else if isMiner {
			freeOthers = append(freeOthers, id)
		}
	}
	if err := s.resolveSelection(selection, config.JoinKey("adversaries", name), freeOthers, freeValidators); err != nil {
		return config.WrapKeyError("nodes", err)
	}

	ownerByNode := owners.voting
	if isMiner {
		ownerByNode = owners.mining
	}
	for _, id := range selection.Nodes {
		if owner := ownerByNode[id]; owner != "" {
			return config.Errorf("nodes", "%s already belongs to the adversary %q", id, owner)
		}
		if !isMiner && !isEligibleVoter(id) {
			return config.Errorf("nodes", "%s is not a validator; they are %s", id, config.TruncateText(committee.String()))
		}
		ownerByNode[id] = name
	}
	return nil
}

// listEclipseVictims returns the victims that the eclipses name, or have drawn so far.
func (s *Scenario) listEclipseVictims() units.Selection {
	var victims []units.Node
	for _, eclipse := range s.FilterAdversaries[adversary.Isolator]() {
		victims = append(victims, eclipse.GetVictims().Nodes...)
	}
	return units.SelectNodes(victims...)
}

// resolveEclipses selects the victims of each eclipse, and rewires the graph so that its nodes are the victims' only neighbors.
func (s *Scenario) resolveEclipses() error {
	committee := units.SelectNodes(s.Validators()...)
	honestMiners := s.listHonestMiners()
	eclipseByVictim := map[units.Node]string{}
	for name, eclipse := range s.FilterAdversaries[adversary.Isolator]() {
		path := config.JoinKey("adversaries", name) + ".victims"
		knownVictims := s.listEclipseVictims()
		isUnavailable := func(id units.Node) bool { return committee.Contains(id) || knownVictims.Contains(id) }
		if err := s.resolveSelection(eclipse.GetVictims(), path, slices.DeleteFunc(slices.Clone(honestMiners), isUnavailable)); err != nil {
			return config.WrapKeyError(path, err)
		}

		for _, id := range eclipse.GetVictims().Nodes {
			switch {
			case !s.IsHonest(id):
				return config.Errorf(path, "%s belongs to an adversary; victims are honest nodes", id)
			case committee.Contains(id):
				return config.Errorf(path, "%s is a validator, and an eclipse does not cut the validators' direct links; "+
					"choose another node, or use a partition", id)
			case eclipseByVictim[id] != "":
				return config.Errorf(path, "%s is already a victim of %q", id, eclipseByVictim[id])
			}
			eclipseByVictim[id] = name
		}
		if len(eclipseByVictim) == len(honestMiners) {
			return config.Errorf(path, "are all the honest nodes; leave at least one outside the eclipse")
		}
		if err := s.Graph.EclipseNodes(*eclipse.GetVictims(), eclipse.Common().Nodes.Nodes); err != nil {
			return config.WrapKeyError(path, err)
		}
	}
	return nil
}
