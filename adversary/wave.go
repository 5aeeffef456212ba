package adversary

import (
	"cmp"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

func init() {
	Register("wave", "Switches its hashrate on and off on a schedule, to mine while the difficulty is low.",
		func() Config { return &Wave{Mining: DefaultMining(), Shape: shapeSquare, Amplitude: 1} })
}

// Wave configures an attack on a difficulty rule that varies the hashrate on a schedule. A cycle consists of an active
// phase and an idle phase. Two of the shapes also have bursts, which are short periodic intervals that override the cycle.
type Wave struct {
	Mining    `yaml:",inline"`
	Shape     string      `yaml:"shape" enum:"square,jitter,sine,rotating,poisoning" help:"The hashrate over a cycle: on and off (square); the same with each phase up to 20% longer or shorter (jitter); a sine (sine); a shallow wave with rare deep dips (rotating); or on and off with bursts of noise (poisoning)."`
	Active    *units.Span `yaml:"active" help:"The length of each active phase, in blocks or as a time. The first phase is active and starts at height 1. Default: 144 blocks, or 5d if rotating."`
	Idle      *units.Span `yaml:"idle" help:"The length of each idle phase, in the same unit as active. Default: 288 blocks, or 5d if rotating."`
	Amplitude units.Share `yaml:"amplitude" help:"The fraction of its hashrate that the adversary switches off in an idle phase. A low value is harder to detect."`
	Adaptive  bool        `yaml:"adaptive" help:"Every 5 days, the amplitude decreases by 10% if over 30% of the adversary's recent blocks were flagged, and increases by 5% if under 10% were."`
	// Bursts are always measured in time, even if the phases are measured in blocks.
	BurstInterval units.Time `yaml:"burst_every,omitempty" min:"1m" help:"The period of the bursts: the dips of a rotating wave, or the noise of a poisoning wave. Default: 5d if rotating, and 3d if poisoning."`
	BurstDuration units.Time `yaml:"burst_for,omitempty" min:"12s" help:"The duration of each burst. Default: 6h."`
}

// The values of Wave.Shape.
const (
	shapeSquare    = "square"
	shapeJitter    = "jitter"
	shapeSine      = "sine"
	shapeRotating  = "rotating"
	shapePoisoning = "poisoning"
)

// The defaults that Wave.Check applies.
const (
	defaultActiveBlocks           = 144
	defaultIdleBlocks             = 288
	defaultRotatingPhaseDuration  = 5 * units.Day
	defaultRotatingBurstInterval  = 5 * units.Day
	defaultPoisoningBurstInterval = 3 * units.Day
	defaultBurstDuration          = 6 * units.Hour
)

// The parameters of the shapes.
const (
	// maxPhaseJitter is the largest relative change of a phase's length in a jitter wave.
	maxPhaseJitter = 0.2
	// sineStepsPerCycle is the number of constant steps that approximate a sine wave whose phases are measured in time.
	sineStepsPerCycle = 96
	// rotatingIdleDepth and rotatingBurstDepth multiply the amplitude of a rotating wave in an idle phase and in a burst.
	rotatingIdleDepth  = 0.3
	rotatingBurstDepth = 0.7
	// poisoningSlotsPerBurst is the number of equal parts of a poisoning burst. Each is on or off at random.
	poisoningSlotsPerBurst = 12
)

// The parameters of an adaptive wave. The flag rate is the share of its recent blocks that the defense flagged.
const (
	adaptiveFeedbackInterval = 5 * units.Day
	highFlagRate             = 0.3
	lowFlagRate              = 0.1
	amplitudeDecreaseFactor  = 0.9
	amplitudeIncreaseFactor  = 1.05
)

// Check implements [config.Checker]. It also applies the defaults that depend on Shape.
func (c *Wave) Check() error {
	c.applyPhaseDefaults()
	areBothBlocks := min(c.Active.Blocks, c.Idle.Blocks) != 0
	areBothTimes := min(c.Active.Time, c.Idle.Time) >= units.Second
	if !areBothBlocks && !areBothTimes {
		return config.Errorf("active", "active (%s) and idle (%s) must both be blocks, or both be times of at least 1s", c.Active, c.Idle)
	}

	if c.Shape != shapeRotating && c.Shape != shapePoisoning {
		if c.BurstInterval != 0 || c.BurstDuration != 0 {
			return config.Errorf("shape", "a %s wave has no bursts; remove burst_every and burst_for, or choose rotating or poisoning",
				c.Shape)
		}
		return nil
	}

	c.applyBurstDefaults()
	if c.BurstDuration >= c.BurstInterval {
		return config.Errorf("burst_for", "%s must be less than burst_every (%s)", c.BurstDuration, c.BurstInterval)
	}
	return nil
}

func (c *Wave) applyPhaseDefaults() {
	defaultActive := units.Span{Blocks: defaultActiveBlocks}
	defaultIdle := units.Span{Blocks: defaultIdleBlocks}
	if c.Shape == shapeRotating {
		defaultActive = units.Span{Time: defaultRotatingPhaseDuration}
		defaultIdle = units.Span{Time: defaultRotatingPhaseDuration}
	}
	c.Active = cmp.Or(c.Active, &defaultActive)
	c.Idle = cmp.Or(c.Idle, &defaultIdle)
}

func (c *Wave) applyBurstDefaults() {
	defaultInterval := defaultPoisoningBurstInterval
	if c.Shape == shapeRotating {
		defaultInterval = defaultRotatingBurstInterval
	}
	c.BurstInterval = cmp.Or(c.BurstInterval, defaultInterval)
	c.BurstDuration = cmp.Or(c.BurstDuration, defaultBurstDuration)
}

// EstimateTimedChangeCount returns about how often the phases and bursts that are measured in time change the hashrate in duration.
func (c *Wave) EstimateTimedChangeCount(duration units.Time) float64 {
	var count int64
	if cycleDuration := c.Active.Time + c.Idle.Time; cycleDuration > 0 {
		var changesPerCycle int64 = 2
		if c.Shape == shapeSine {
			changesPerCycle = sineStepsPerCycle
		}
		count += changesPerCycle * int64(duration/cycleDuration)
	}
	if c.BurstInterval > 0 {
		count += poisoningSlotsPerBurst * int64(duration/c.BurstInterval)
	}
	return float64(count)
}

// FeedbackInterval implements [AdaptiveMiner].
func (c *Wave) FeedbackInterval() units.Time {
	if c.Adaptive {
		return adaptiveFeedbackInterval
	}
	return 0
}

// Mine implements [Miner].
func (c *Wave) Mine(nodeContext Seat, honest miner.Strategy) miner.Strategy {
	jitter := 0.0
	if c.Shape == shapeJitter {
		jitter = maxPhaseJitter
	}
	return &waveStrategy{
		Strategy:  honest,
		config:    c,
		amplitude: float64(c.Amplitude),
		phases:    newPhaseCursor(*c.Active, *c.Idle, jitter, nodeContext.Key.For("phases")),
		burstKey:  nodeContext.Key.For("bursts"),
	}
}

// waveStrategy is the strategy of one node of a [Wave] adversary.
type waveStrategy struct {
	miner.Strategy
	config *Wave
	// amplitude is the current amplitude, which scales every shape. It differs from config.Amplitude only in an adaptive wave.
	amplitude float64
	phases    phaseCursor
	// burstKey determines which slots of a poisoning burst are on.
	burstKey keyed.Key
}

// Hear adjusts the amplitude toward the largest value that the defense does not detect. This is Eq. 21 of
// "Adaptive Threat Mitigation in PoW Blockchains (Part II)".
func (w *waveStrategy) Hear(s *miner.Situation, command trace.Row) {
	w.Strategy.Hear(s, command)

	feedback, ok := command.(*trace.DetectionFeedback)
	if !ok || feedback.Mined <= 0 {
		return
	}
	flagRate := float64(feedback.Flagged) / float64(feedback.Mined)
	switch {
	case flagRate > highFlagRate:
		w.amplitude *= amplitudeDecreaseFactor
	case flagRate < lowFlagRate:
		w.amplitude = min(amplitudeIncreaseFactor*w.amplitude, 1)
	}
}

func (w *waveStrategy) Power(s *miner.Situation, parent *chain.Block) (fraction float64, until units.Time) {
	if w.config.Active.Blocks > 0 {
		// The fraction depends only on the height, and every change of the tip causes another call.
		fraction, _ = w.computeCycleFraction(parent.Height, 1)
		until = units.Never
	} else {
		sineStepMicros := int64(w.config.Active.Time+w.config.Idle.Time) / sineStepsPerCycle
		var nextChangeMicros int64
		fraction, nextChangeMicros = w.computeCycleFraction(int64(s.Now), sineStepMicros)
		until = units.Time(nextChangeMicros)
	}
	if w.config.BurstInterval == 0 {
		return fraction, until
	}

	fraction, nextBurstChange := w.applyBurst(s.Now, fraction)
	return fraction, min(until, nextBurstChange)
}

// computeCycleFraction returns the fraction of the hashrate to use at position, ignoring bursts, and the position at
// which that next changes. A position is a height or a time in microseconds. A sine is constant over steps of length sineStep.
func (w *waveStrategy) computeCycleFraction(position, sineStep int64) (fraction float64, nextChange int64) {
	if w.config.Shape == shapeSine {
		cycleLength := w.phases.meanActiveLength + w.phases.meanIdleLength
		stepStart := position - position%sineStep
		stepMidpoint := stepStart + sineStep/2
		sine := portable.SinTurns(float64(stepMidpoint%cycleLength) / float64(cycleLength))
		return (1 + float64(w.amplitude*sine)) / 2, stepStart + sineStep
	}

	w.phases.seekTo(position)
	switch {
	case w.phases.isActivePhase():
		return 1, w.phases.end
	case w.config.Shape == shapeRotating:
		return 1 - float64(rotatingIdleDepth*w.amplitude), w.phases.end
	default:
		return 1 - w.amplitude, w.phases.end
	}
}

// applyBurst returns the burst's fraction of the hashrate if now is in a burst, and cycleFraction otherwise. It also
// returns the next time at which a burst changes the fraction. There is one burst in the middle of each BurstInterval.
func (w *waveStrategy) applyBurst(now units.Time, cycleFraction float64) (fraction float64, nextChange units.Time) {
	interval, duration := w.config.BurstInterval, w.config.BurstDuration
	burstStart := now - now%interval + (interval-duration)/2
	burstEnd := burstStart + duration
	switch {
	case now < burstStart:
		return cycleFraction, burstStart
	case now >= burstEnd:
		return cycleFraction, burstStart + interval
	case w.config.Shape == shapeRotating:
		return 1 - float64(rotatingBurstDepth*w.amplitude), burstEnd
	}

	// A poisoning burst is noise that is independent of the difficulty: each slot is on with probability 1/2.
	slotDuration := duration / poisoningSlotsPerBurst
	slotStart := now - (now-burstStart)%slotDuration
	slotEnd := min(slotStart+slotDuration, burstEnd)
	if w.burstKey.Float(uint64(slotStart)) < 0.5 {
		return 1, slotEnd
	}
	return 1 - w.amplitude, slotEnd
}
