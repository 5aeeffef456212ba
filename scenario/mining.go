package scenario

import (
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/units"
)

// assignHashrateShares divides each mining adversary's hashrate equally among its nodes, and the remainder among the other nodes
// by the weights of mining.hashrate.
func (s *Scenario) assignHashrateShares() error {
	const minHonestShare = 1e-9
	s.HashrateShares = make([]float64, s.Nodes)
	if !s.HasMining() {
		return nil
	}

	honestShare := 1.0
	for name, attacker := range s.FilterAdversaries[adversary.Miner]() {
		mining := attacker.Holds()
		honestShare -= float64(mining.Hashrate)
		if honestShare < minHonestShare {
			return config.Errorf("adversaries."+name+".hashrate",
				"brings the adversaries to %.4g%% of the hashrate; leave some for honest miners", 100*(1-honestShare))
		}
		for _, id := range mining.Nodes.Nodes {
			s.HashrateShares[id] = float64(mining.Hashrate) / float64(len(mining.Nodes.Nodes))
		}
	}

	honestMiners := s.listHonestMiners()
	weights, err := s.Mining.Hashrate.Value.Weights(honestMiners, s.Seed)
	if err != nil {
		return config.WrapKeyError("mining.hashrate", err)
	}
	totalWeight := 0.0
	for _, weight := range weights {
		totalWeight += weight
	}
	for i, weight := range weights {
		s.HashrateShares[honestMiners[i]] = honestShare * weight / totalWeight
	}
	return nil
}

// selectObserver resolves trace.observer to one node that belongs to no mining adversary.
func (s *Scenario) selectObserver() error {
	if !slices.ContainsFunc(units.ListFirstNodes(s.Nodes), s.IsHonest) {
		return config.Errorf("adversaries", "control every node; leave at least one honest, since results are taken from honest nodes")
	}

	honestMiners := s.listHonestMiners()
	observer := &s.Trace.Observer
	if observer.IsEmpty() {
		*observer = units.SelectNodes(s.findDefaultObserver(honestMiners))
	}
	if err := s.resolveSelection(observer, "observer", honestMiners); err != nil {
		return config.WrapKeyError("trace.observer", err)
	}
	if len(observer.Nodes) != 1 || !slices.Contains(honestMiners, observer.Nodes[0]) {
		return config.Errorf("trace.observer", "must be one honest node, which no mining adversary controls")
	}
	return nil
}

// findDefaultObserver returns the first of honestMiners that no eclipse or fault targets, or else the first.
// A fault on all nodes targets none.
func (s *Scenario) findDefaultObserver(honestMiners []units.Node) units.Node {
	victims := s.listEclipseVictims()
	for _, id := range honestMiners {
		isFaultTarget := slices.ContainsFunc(s.Faults, func(fault config.Choice[netem.Fault]) bool {
			affected := fault.Value.Where().Nodes
			return len(affected.Nodes) < s.Nodes && affected.Contains(id)
		})
		if !isFaultTarget && !victims.Contains(id) {
			return id
		}
	}
	return honestMiners[0]
}
