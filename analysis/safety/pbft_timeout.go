package safety

import (
	"math"

	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

// NegligibleProbability is the probability below which the progress check rules out a delay, or a run of lost frames or failed views.
const NegligibleProbability = 1e-6

const (
	// spareViewCount is the number of views that a height may use beyond its current view and one view per unavailable proposer.
	spareViewCount = 3
	// maxTimeoutDoublings caps the exponential backoff of the PBFT timeout, which doubles every f+1 views.
	maxTimeoutDoublings = 6
	// messagesPerRound counts the consecutive messages of a round: a proposal, a verdict and a commit.
	messagesPerRound = 3
	// A validator retransmits resendsPerTimeout times per timeout, or after 1/resendBackoffDivisor of its wait if that is longer.
	resendsPerTimeout    = 3
	resendBackoffDivisor = 16
	// resendsPerLostKind counts the retransmissions that replace a message of a kind that is always lost: the sender's, and
	// the receiver's request for a decision if the sender has committed in the meantime.
	resendsPerLostKind = 2
)

func (c *CheckerConfig) computeViewTimeout(view int64) units.Time {
	return c.Timeout << min(max(view, 0)/int64(c.computeFaultBound()+1), maxTimeoutDoublings)
}

func (c *CheckerConfig) computeMaxViewTimeout() units.Time { return c.Timeout << maxTimeoutDoublings }

// computeResendInterval returns the time between two retransmissions of a validator that has waited for waitDuration.
func (c *CheckerConfig) computeResendInterval(waitDuration units.Time) units.Time {
	return max(min(waitDuration/resendBackoffDivisor, c.MaxResendInterval), c.Timeout/resendsPerTimeout)
}

// computeResendDuration returns how long a validator takes to retransmit a message resendCount times.
func (c *CheckerConfig) computeResendDuration(resendCount int64) units.Time {
	var duration units.Time
	for ; resendCount > 0 && c.computeResendInterval(duration) < c.MaxResendInterval; resendCount-- {
		duration += c.computeResendInterval(duration)
	}
	return duration + multiplyTime(resendCount, c.computeResendInterval(duration))
}

// computeMinProgressTimeout returns the progress timeout of a height in view 0 on a network without delay, with f faulty proposers.
func (c *CheckerConfig) computeMinProgressTimeout() units.Time {
	model := timingModel{config: c, unavailableProposerCount: int64(c.computeFaultBound())}
	return model.computeViewsDuration(0)
}

// timingModel bounds how long a correct committee takes under the faults and attacks that last to the end of the run.
type timingModel struct {
	config *CheckerConfig
	// linkDelay bounds the propagation delay of a frame, and clockSkew the difference between two nodes' clocks.
	linkDelay, clockSkew units.Time
	// maxLossCount bounds the number of consecutive frames that one link loses.
	maxLossCount int64
	// messageDuration bounds the time until a PBFT message has arrived, with its queuing and its retransmissions.
	messageDuration units.Time
	// unavailableProposerCount counts the proposers whose views may fail. It is at least f.
	unavailableProposerCount int64
	// errorViewCount bounds the number of consecutive views that fail through honest errors.
	errorViewCount int64
}

func newTimingModel(config *CheckerConfig, quorum *quorumState, endTime units.Time) *timingModel {
	var effect delayEffect
	deliveryRate := 1 - config.Network.LossRate
	var certainLossCount int64
	for _, fault := range quorum.faults {
		// A fully connected quorum needs no broken link. Any other may have to use one that is merely slow or lossy.
		isAvoided := config.isBreakingLinks(&fault) && quorum.hasHonestQuorum()
		if isAvoided || config.isIsolating(&fault) || config.isBlockingSkew(&fault, endTime) {
			continue
		}

		effect.addFault(&fault, 1)
		if len(fault.MessageKinds) > 0 {
			certainLossCount = resendsPerLostKind
		}
		if fault.Loss < 1 && !config.sparesRecovery(&fault) {
			deliveryRate *= 1 - fault.Loss
		}
	}

	proposerCount := len(quorum.committee.proposers)
	availableProposerCount := quorum.countAvailable(quorum.committee.proposers)
	model := &timingModel{
		config:                   config,
		linkDelay:                effect.applyToDelay(config.Network.SlowDelay),
		clockSkew:                convertToTime(effect.forwardSkew + effect.backwardSkew),
		maxLossCount:             computeMaxFailureCount(deliveryRate) + certainLossCount,
		unavailableProposerCount: int64(max(proposerCount-availableProposerCount, config.computeFaultBound())),
	}

	// A link that cannot transmit one retransmission before the next has an unbounded queue.
	queueDuration := messagesPerRound * config.Network.MessageTransmissionTime
	if config.Network.MessageTransmissionTime > config.computeResendInterval(0) {
		queueDuration = units.MaxTime
	}
	model.messageDuration = model.linkDelay + queueDuration + config.computeResendDuration(model.maxLossCount)

	// If practically no view can succeed, more views would not end a stall.
	if successRate := computeViewSuccessRate(config, quorum); successRate > NegligibleProbability {
		viewsPerAvailableProposer := int64((proposerCount-1)/max(availableProposerCount, 1) + 1)
		model.errorViewCount = computeMaxFailureCount(successRate) * viewsPerAvailableProposer
	}
	return model
}

// computeMaxFailureCount returns a number of consecutive failures whose probability is negligible, for independent attempts that
// succeed with successRate.
func computeMaxFailureCount(successRate float64) int64 {
	return computeFailureCount(successRate, NegligibleProbability)
}

// computeFailureCount returns the smallest number of consecutive failures that has at most the given probability, or 0 if no
// attempt fails.
func computeFailureCount(successRate, probability float64) int64 {
	if successRate >= 1 {
		return 0
	}
	logFailureRate := portable.Log(1 - max(successRate, NegligibleProbability))
	return int64(math.Ceil(portable.Log(probability) / logFailureRate))
}

// computeViewSuccessRate returns the probability that a quorum accepts the block of an honest proposer.
// The attacking validators count as voters only if no quorum can form without them.
func computeViewSuccessRate(config *CheckerConfig, quorum *quorumState) float64 {
	voterCount := quorum.connectedCount
	if quorum.hasHonestQuorum() {
		voterCount = quorum.honestCount
	}

	successRate := float64((1 - config.InvalidProposalRate) * computeBinomialTail(voterCount, quorum.quorumSize, 1-config.ErrorRate))
	if !config.HasMining {
		// Wrong verdicts can commit an invalid synthetic block.
		successRate += float64(config.InvalidProposalRate * computeBinomialTail(voterCount, quorum.quorumSize, config.ErrorRate))
	}
	return successRate
}

// computeBinomialTail returns the probability of at least minCount successes in trialCount trials that succeed with successRate.
func computeBinomialTail(trialCount, minCount int, successRate float64) float64 {
	// tails[k] is the probability of at least k successes in the trials so far.
	tails := make([]float64, minCount+1)
	tails[0] = 1
	for range trialCount {
		for k := minCount; k > 0; k-- {
			tails[k] += float64(successRate * (tails[k-1] - tails[k]))
		}
	}
	return tails[minCount]
}

// computeViewsDuration returns how long a height that is in startView can take to commit. After the block period, the timeout must
// grow to the duration of a round, and honest errors may fail further views.
// Then the height may need one view for each unavailable proposer
// and spareViewCount more, each of which is given the timeout of the view that follows them.
//
// The first part ends where the timeout stops growing, because a committee that fails there cannot adapt any further.
func (m *timingModel) computeViewsDuration(startView int64) units.Time {
	config := m.config
	maxTimeout := config.computeMaxViewTimeout()
	// No timeout runs during a view change, which takes one message.
	viewChangeDuration := min(m.messageDuration, maxTimeout)

	duration := config.BlockPeriod
	view := max(startView, 0)
	for errorViewCount := m.errorViewCount; config.computeViewTimeout(view) < maxTimeout; view++ {
		if config.computeViewTimeout(view) >= messagesPerRound*m.messageDuration {
			if errorViewCount == 0 {
				break
			}
			errorViewCount--
		}
		duration += config.computeViewTimeout(view) + viewChangeDuration
	}

	viewCount := 1 + m.unavailableProposerCount + spareViewCount
	return duration + multiplyTime(viewCount, config.computeViewTimeout(view+viewCount)+viewChangeDuration)
}

// computeSingleViewDuration returns how long after the first request for view the committee must commit or request the next view.
// It includes the minimum progress timeout as a margin for attacking validators that are merely slow.
func (m *timingModel) computeSingleViewDuration(view int64) units.Time {
	return m.config.computeViewTimeout(view) + multiplyTime(messagesPerRound, m.messageDuration) + m.config.computeMinProgressTimeout()
}
