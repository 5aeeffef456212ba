package adversary

import (
	"sort"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/actionlog"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

// KindRecordedWave is the name of the adversary that replays the actions of an outside agent.
const KindRecordedWave = "recorded_wave"

// WaveActionNames has the name of each action of an outside wave attacker: the fraction of its hashrate that it uses.
var WaveActionNames = []string{"0%", "10%", "20%", "30%", "40%", "50%", "60%", "70%", "80%", "90%", "100%"}

func init() {
	Register(KindRecordedWave, "Switches its hashrate at the heights that an episode of `wavetank env` recorded.",
		func() Config { return &RecordedWave{Mining: DefaultMining()} })
}

// RecordedWave configures a wave whose hashrate is a stored function of the height.
type RecordedWave struct {
	Mining      `yaml:",inline"`
	ActionsPath config.Path `yaml:"actions" required:"true" help:"The file with the fraction of its hashrate that the adversary uses from each height on."`

	entries []actionlog.Entry
}

// Check implements [config.Checker]. It reads the actions.
func (c *RecordedWave) Check() (err error) {
	c.entries, err = actionlog.ReadFile(string(c.ActionsPath), WaveActionNames)
	if err != nil {
		return config.WrapKeyError("actions", err)
	}
	for i := 1; i < len(c.entries); i++ {
		position, previousPosition := c.entries[i].Position, c.entries[i-1].Position
		if position <= previousPosition {
			return config.Errorf("actions", "%s:%d: position is %d, expected more than %d", c.ActionsPath, i+1, position, previousPosition)
		}
	}
	return nil
}

// Mine implements [Miner].
func (c *RecordedWave) Mine(_ Seat, honest miner.Strategy) miner.Strategy {
	return &recordedWaveStrategy{Strategy: honest, entries: c.entries}
}

// recordedWaveStrategy is the strategy of one node of a [RecordedWave] adversary.
type recordedWaveStrategy struct {
	miner.Strategy
	entries []actionlog.Entry
}

func (w *recordedWaveStrategy) Power(_ *miner.Situation, parent *chain.Block) (fraction float64, until units.Time) {
	return LookupWaveFraction(w.entries, parent.Height), units.Never
}

// LookupWaveFraction returns the fraction of the hashrate with which to mine on a parent of parentHeight: that of the last of entries
// whose position is at most parentHeight, or else that of the first. entries must not be empty, and must be in ascending order.
func LookupWaveFraction(entries []actionlog.Entry, parentHeight int64) float64 {
	startedCount := sort.Search(len(entries), func(i int) bool { return entries[i].Position > parentHeight })
	action := entries[max(startedCount-1, 0)].Action

	// This rounds as the idle phase of a Wave does, so that equal schedules give equal traces.
	maxAction := len(WaveActionNames) - 1
	amplitude := float64(maxAction-action) / float64(maxAction)
	return 1 - amplitude
}
