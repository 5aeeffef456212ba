package environment

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/wavetank/wavetank/adversary"
	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/units"
)

// Wave is the role of a mining adversary that selects the fraction of its hashrate for each step. The return of an episode is its
// block rewards after penalties, minus the cost of its hashes.
type Wave struct {
	// AdversaryName selects the adversary whose nodes, hashrate and attack interval the agent takes over.
	// It may be empty if the scenario has one mining adversary.
	AdversaryName string
	// StepBlocks is the number of heights for which an action applies.
	StepBlocks int64
	// HashCost is the cost, in block rewards, of the hashes that find one block at difficulty 1.
	HashCost float64
}

// DefaultWave returns the role in which a step is as long as a round of the default defense, and steady honest mining breaks even.
func DefaultWave() Wave { return Wave{StepBlocks: 12, HashCost: 1} }

// Task implements [Role].
func (Wave) Task() rl.Task {
	return rl.Task{Name: "wave", Features: slices.Clone(waveFeatureNames[:]), Actions: slices.Clone(adversary.WaveActionNames)}
}

func (w Wave) attachAgent(e *episode, source *scenario.Source, overrides []string) (hooks roleHooks, err error) {
	if w.StepBlocks < 1 {
		return hooks, fmt.Errorf("a step of the role wave is %d blocks, expected at least 1", w.StepBlocks)
	}
	if !(w.HashCost >= 0) || math.IsInf(w.HashCost, 0) {
		return hooks, fmt.Errorf("the hash cost of the role wave is %g, expected a finite number of at least 0", w.HashCost)
	}
	e.scenario, err = source.Resolve(overrides...)
	if err != nil {
		return hooks, err
	}
	w.AdversaryName, err = selectAdversary(e.scenario, w.AdversaryName)
	if err != nil {
		return hooks, err
	}

	attacker := &waveAttacker{Mining: *e.scenario.Adversaries[w.AdversaryName].Value.(adversary.Miner).Holds(), role: w, episode: e}
	attacker.account = newAttackerAccount(e, attacker.Common())
	replaceAdversary(e.scenario, w.AdversaryName, attacker)
	return roleHooks{
		observeRow:    attacker.account.observeRow,
		finishEpisode: attacker.finishEpisode,
		selectRecording: func(s *scenario.Scenario, actionsPath config.Path) {
			replaceAdversary(s, w.AdversaryName, &adversary.RecordedWave{Mining: attacker.Mining, ActionsPath: actionsPath})
		},
	}, nil
}

// selectAdversary returns requestedName or, if that is empty, the name of the only adversary of s that the role can replace.
func selectAdversary(s *scenario.Scenario, requestedName string) (string, error) {
	var names []string
	for name, attacker := range s.FilterAdversaries[adversary.Miner]() {
		// An eclipse has rewired the graph, which its replacement would not replay.
		if _, isIsolator := attacker.(adversary.Isolator); !isIsolator {
			names = append(names, name)
		}
	}

	switch {
	case len(names) == 0:
		return "", fmt.Errorf("the role wave needs a mining adversary other than an eclipse, and the scenario %s has none", s.Name)
	case requestedName == "" && len(names) == 1:
		return names[0], nil
	case requestedName == "":
		return "", fmt.Errorf("the scenario has %d mining adversaries; select the adversary from %q", len(names), names)
	case !slices.Contains(names, requestedName):
		return "", fmt.Errorf("the role wave cannot replace an adversary %q; select the adversary from %q", requestedName, names)
	}
	return requestedName, nil
}

// replaceAdversary sets the adversary name of s, without modifying the map that a copy of s shares.
func replaceAdversary(s *scenario.Scenario, name string, attacker adversary.Miner) {
	s.Adversaries = maps.Clone(s.Adversaries)
	s.Adversaries[name] = config.Choice[adversary.Config]{Kind: adversary.KindRecordedWave, Value: attacker}
}

// waveAttacker is the adversary of one episode. Its nodes share it, which only the memory engine allows. The first of them to reach
// a step's heights requests the action, so the hashrate is a function of the height that an [adversary.RecordedWave] reproduces.
type waveAttacker struct {
	adversary.Mining
	role     Wave
	episode  *episode
	account  *attackerAccount
	observer waveObserver

	// baselineProfit is the account's profit at the first decision after the warmup, or nil before that.
	baselineProfit *float64
	// totalReward is the sum of the rewards so far.
	totalReward float64
}

// Mine implements [adversary.Miner].
func (a *waveAttacker) Mine(_ adversary.Seat, honest miner.Strategy) miner.Strategy {
	return &waveAttackerStrategy{Strategy: honest, attacker: a}
}

// selectFraction returns the fraction of the hashrate for a child of parent with timestamp. It requests an action if parent
// is the first block of a later step than the last action's.
func (a *waveAttacker) selectFraction(minerContext *miner.Situation, parent *chain.Block, timestamp int64) float64 {
	e := a.episode
	stepStartHeight := parent.Height - parent.Height%a.role.StepBlocks
	if len(e.actions) == 0 || stepStartHeight > e.actions[len(e.actions)-1].Position {
		a.account.syncChain(parent)
		a.addStepReward(minerContext.Now, parent.Height)
		observation := a.observer.buildObservation(minerContext.Rules, parent, timestamp, a.account, a.lookupFraction(parent.Height))
		_, err := e.requestAction(observation[:], noMaskedActions, stepStartHeight, units.NoNode)
		if err != nil {
			return 1 // the abandoned run stops at its next checkpoint
		}
	}
	return a.lookupFraction(parent.Height)
}

// lookupFraction returns the fraction that the actions so far give for parentHeight. Before the first action it is an honest miner's.
func (a *waveAttacker) lookupFraction(parentHeight int64) float64 {
	if len(a.episode.actions) == 0 {
		return 1
	}
	return adversary.LookupWaveFraction(a.episode.actions, parentHeight)
}

// addStepReward credits the change of the profit since the last decision, unless the warmup is in progress.
func (a *waveAttacker) addStepReward(now units.Time, height int64) {
	if warmup := a.episode.scenario.Warmup; now < warmup.Time || height < warmup.Blocks {
		return
	}
	profit := a.computeProfit(a.account.computeNetReward(), a.account.computeHashes(now))
	if a.baselineProfit == nil {
		a.baselineProfit = &profit
	}
	a.setTotalReward(profit - *a.baselineProfit)
}

// finishEpisode implements roleHooks.finishEpisode. The final reward makes the return equal to the profit in summary.
func (a *waveAttacker) finishEpisode(summary *analysis.Summary) (hasRoleEnded bool) {
	totals := summary.Adversaries[a.role.AdversaryName].TotalsInAttack
	a.setTotalReward(a.computeProfit(*totals.NetReward, *totals.Hashes))
	return a.EndTime() <= a.episode.execution.Progress().Now
}

func (a *waveAttacker) setTotalReward(totalReward float64) {
	a.episode.addReward(totalReward - a.totalReward)
	a.totalReward = totalReward
}

// computeProfit returns netReward minus the cost of hashes, which are in seconds of the whole network's hashrate.
func (a *waveAttacker) computeProfit(netReward, hashes float64) float64 {
	return netReward - a.role.HashCost*hashes/a.episode.scenario.Mining.BlockTime.Seconds()
}

// waveAttackerStrategy is the strategy of one node of a [waveAttacker].
type waveAttackerStrategy struct {
	miner.Strategy
	attacker *waveAttacker
}

func (s *waveAttackerStrategy) Power(minerContext *miner.Situation, parent *chain.Block) (fraction float64, until units.Time) {
	return s.attacker.selectFraction(minerContext, parent, s.Stamp(minerContext, parent)), units.Never
}

// Withhold records block, whose header may have a synthetic name, as the attacker's own.
func (s *waveAttackerStrategy) Withhold(minerContext *miner.Situation, block *chain.Block) bool {
	s.attacker.account.isFoundBlock[block] = true
	return s.Strategy.Withhold(minerContext, block)
}
