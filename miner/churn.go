package miner

import (
	"strings"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

// Churn configures variation in the hashrate of honest miners that is unrelated to any attack. Each miner samples its
// variation independently.
type Churn struct {
	Outages    *Outages    `yaml:"outages" help:"Intervals in which a miner's hardware is off. Its node continues to relay blocks."`
	Growth     Growth      `yaml:"growth,omitempty" min:"-50%" max:"1000%" help:"The mean change of a miner's hashrate in 30 days. Each miner samples its own rate between 0% and twice this value."`
	DailyCycle units.Share `yaml:"daily_cycle,omitempty" help:"The amplitude of a daily sine wave in a miner's hashrate, relative to its mean. Each miner samples the time of its peak."`
}

// Outages configures random intervals in which a miner has no hashrate. The durations of outages, and of the gaps
// between them, are exponentially distributed.
type Outages struct {
	MeanPeriod   units.Time `yaml:"every" required:"true" min:"1s" help:"The mean time between the starts of two consecutive outages of a miner."`
	MeanDuration units.Time `yaml:"for" required:"true" above:"0s" help:"The mean duration of an outage."`
}

// Check implements [config.Checker].
func (c *Outages) Check() error {
	if c.MeanDuration >= c.MeanPeriod {
		return config.Errorf("for", "%s leaves no time to mine; it must be less than every (%s)", c.MeanDuration, c.MeanPeriod)
	}
	return nil
}

// Growth is a signed relative change, written as 20% or -5%.
type Growth float64

// String formats g as a percentage.
func (g Growth) String() string {
	if g < 0 {
		return "-" + units.Ratio(-g).String()
	}
	return units.Ratio(g).String()
}

// Set parses a percentage or a fraction, with an optional minus sign.
func (g *Growth) Set(text string) error {
	magnitudeText, isNegative := strings.CutPrefix(strings.TrimSpace(text), "-")
	var magnitude units.Ratio
	err := magnitude.Set(magnitudeText)
	if !strings.Contains(magnitudeText, "%") {
		// Without a percent sign the value must be a valid share, at most 1, because "5" may be a mistake for "5%".
		err = new(units.Share).Set(magnitudeText)
	}

	*g = Growth(magnitude)
	if isNegative {
		*g = -*g
	}
	return err
}

// Type returns the name of the value type in help texts.
func (Growth) Type() string { return "growth" }

// EstimateChangeCount returns about how often the hashrate of one miner changes in duration.
func (c Churn) EstimateChangeCount(duration units.Time) float64 {
	var count int64
	if c.Outages != nil {
		count += 2 * int64(duration/c.Outages.MeanPeriod)
	}
	if c.Growth != 0 || c.DailyCycle != 0 {
		count += int64(duration / c.selectStepDuration())
	}
	return float64(count)
}

// selectStepDuration returns the time for which the combined factor of growth and the daily cycle is constant.
func (c Churn) selectStepDuration() units.Time {
	if c.DailyCycle > 0 {
		return units.Hour
	}
	return units.Day
}

// NewStrategy returns the strategy of the honest miner at node, whose hashrate varies as c configures.
func (c Churn) NewStrategy(seed int64, node units.Node) Strategy {
	if c == (Churn{}) {
		return Honest{}
	}

	key := keyed.New(seed, "churn").With(int64(node))
	strategy := &churnStrategy{
		churn:                c,
		outageRandom:         key.For("outages").Stream(),
		nextOutageToggleTime: units.Never,
		hashrateFactor:       1,
		nextFactorUpdateTime: units.Never,
	}
	if c.Outages != nil {
		strategy.nextOutageToggleTime = strategy.sampleStateDuration()
	}
	if c.Growth != 0 || c.DailyCycle != 0 {
		strategy.nextFactorUpdateTime = 0
		minerGrowth := float64(2 * float64(c.Growth) * key.For("growth").Float(0))
		strategy.logGrowthFactor = portable.Log(1 + minerGrowth)
		strategy.phaseDays = key.For("phase").Float(0)
	}
	return strategy
}

// churnStrategy is an honest strategy whose Power follows a [Churn] config.
type churnStrategy struct {
	Honest
	churn Churn

	outageRandom *keyed.Stream
	isInOutage   bool
	// nextOutageToggleTime is the time at which isInOutage next changes.
	nextOutageToggleTime units.Time

	// logGrowthFactor is the natural logarithm of the factor by which the hashrate grows in 30 days.
	logGrowthFactor float64
	// phaseDays, in [0, 1), offsets both the daily cycle and the update times of hashrateFactor.
	phaseDays float64
	// hashrateFactor is the combined effect of growth and the daily cycle. It is constant until nextFactorUpdateTime.
	hashrateFactor       float64
	nextFactorUpdateTime units.Time
}

// sampleStateDuration draws the duration of an outage if c.isInOutage is set, and otherwise that of a gap between
// outages. The result is at least one microsecond.
func (c *churnStrategy) sampleStateDuration() units.Time {
	outages := c.churn.Outages
	meanDuration := outages.MeanDuration
	if !c.isInOutage {
		meanDuration = outages.MeanPeriod - outages.MeanDuration
	}
	return 1 + units.Time(float64(meanDuration)*c.outageRandom.Exp())
}

// Power implements [Strategy].
func (c *churnStrategy) Power(minerContext *Situation, _ *chain.Block) (fraction float64, until units.Time) {
	for c.nextOutageToggleTime <= minerContext.Now {
		c.isInOutage = !c.isInOutage
		c.nextOutageToggleTime += c.sampleStateDuration()
	}
	if c.isInOutage {
		return 0, c.nextOutageToggleTime
	}

	if c.nextFactorUpdateTime <= minerContext.Now {
		c.updateHashrateFactor(minerContext.Now)
	}
	return c.hashrateFactor, min(c.nextOutageToggleTime, c.nextFactorUpdateTime)
}

// updateHashrateFactor sets hashrateFactor to its value at the midpoint of the step that contains now. The factor is
// piecewise constant, because the miner's Poisson process needs a constant rate between events. Each miner's steps
// have a different offset, so the total hashrate is smooth.
func (c *churnStrategy) updateHashrateFactor(now units.Time) {
	const (
		growthPeriodDays = 30
		// maxLogGrowth limits the growth to a factor of e^20, which keeps the difficulty in the range of every rule.
		maxLogGrowth = 20
	)
	stepDuration := c.churn.selectStepDuration()
	phaseOffset := units.Time(c.phaseDays * float64(units.Day))
	stepStart := now - (now+phaseOffset)%stepDuration
	c.nextFactorUpdateTime = stepStart + stepDuration

	midpointDays := float64(stepStart+stepDuration/2) / float64(units.Day)
	growthFactor := portable.Exp(min(c.logGrowthFactor*midpointDays/growthPeriodDays, maxLogGrowth))
	cycleFactor := 1 + float64(float64(c.churn.DailyCycle)*portable.SinTurns(midpointDays+c.phaseDays))
	c.hashrateFactor = growthFactor * cycleFactor
}
