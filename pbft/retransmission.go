package pbft

// This file implements the retransmission of a replica's latest messages, and its backoff.

import (
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

const (
	// resendsPerTimeout is the ratio of Config.Timeout to the initial resend interval.
	resendsPerTimeout = 3
	// backoffDivisor is the ratio of the time without progress to the resend interval. So that many resends precede the backoff,
	// which is enough under heavy loss, and the backoff lengthens a stall by at most one part in backoffDivisor.
	backoffDivisor = 16
	// minResendsPerBlockTime limits the backoff under mining. A healthy committee then runs only one round per block time, so
	// this constant also bounds the ratio of a stalled committee's frames to those of a healthy one.
	minResendsPerBlockTime = 10
)

// ResendInterval returns the interval at which a replica retransmits its latest messages before it backs off.
func (c *Config) ResendInterval() units.Time { return c.Timeout / resendsPerTimeout }

// ComputeResendInterval returns the time until the next retransmission of a replica that has made no progress for stallDuration.
func (c *Config) ComputeResendInterval(stallDuration units.Time) units.Time {
	return max(min(stallDuration/backoffDivisor, c.MaxResendInterval), c.ResendInterval())
}

// computeMaxResendInterval returns the value of c.MaxResendInterval. blockTime is 0 without mining, and the interval may then
// grow by the same factor as the timeout.
func (c *Config) computeMaxResendInterval(blockTime units.Time) units.Time {
	if blockTime == 0 {
		return c.ResendInterval() << maxTimeoutDoublings
	}
	return max(blockTime/minResendsPerBlockTime, c.ResendInterval())
}

// EstimateResendCount returns about how many times a replica retransmits while it makes no progress for stallDuration.
func (c *Config) EstimateResendCount(stallDuration units.Time) float64 {
	// The interval is constant until backoffStart, grows geometrically until backoffEnd, and is constant again after that.
	backoffStart := min(backoffDivisor*c.ResendInterval(), stallDuration)
	backoffEnd := min(backoffDivisor*c.MaxResendInterval, stallDuration)

	count := float64(backoffStart / c.ResendInterval())
	if backoffEnd > backoffStart {
		count += float64(backoffDivisor * portable.Log(float64(backoffEnd)/float64(backoffStart)))
	}
	return count + float64((stallDuration-backoffEnd)/c.MaxResendInterval)
}

// startResendTimer starts the resend timer with the initial interval.
func (r *Replica) startResendTimer() {
	r.backoffStartTime = r.Host.Now()
	r.resendDeadline = r.backoffStartTime + r.ResendInterval()
}

// resetBackoff returns a running resend timer to the initial interval, and never postpones it. The replica calls it when it
// makes progress, which is when it signs a message or enters a view.
func (r *Replica) resetBackoff() {
	if r.resendDeadline != units.Never {
		r.backoffStartTime = r.Host.Now()
		r.resendDeadline = min(r.resendDeadline, r.backoffStartTime+r.ResendInterval())
	}
}

// computeCurrentResendInterval returns the interval for the time that has passed since the replica's last progress.
func (r *Replica) computeCurrentResendInterval() units.Time {
	return r.ComputeResendInterval(r.Host.Now() - r.backoffStartTime)
}

// resendLatestMessages retransmits lastSent, and restarts the resend timer if it is running.
func (r *Replica) resendLatestMessages() {
	if r.resendDeadline != units.Never {
		r.resendDeadline = r.Host.Now() + r.computeCurrentResendInterval()
	}
	resend := r.buildResend()
	r.Host.Broadcast(resend)
	if resend.Proposal != r.lastSent.Proposal {
		r.resendProposalBody()
	}
}

// buildResend returns a copy of lastSent, without its proposal if that carries transactions.
func (r *Replica) buildResend() *Resend {
	resend := new(r.lastSent)
	if resend.Proposal != nil && resend.Proposal.Content.getBodySize() > 0 {
		resend.Proposal = nil
	}
	return resend
}

// resendProposalBody sends the last proposal to the members that have not voted on it, once its previous copies have had time to
// leave. Sending it with every retransmission would fill the uplink, and delay the replica's votes without bound.
func (r *Replica) resendProposalBody() {
	proposal := r.lastSent.Proposal
	if r.Host.Now() < r.nextBodyResendTime {
		return
	}
	r.nextBodyResendTime = r.Host.Now() + r.BlockDelay

	for memberIndex, verdict := range r.verdicts.voteByMember {
		member := r.committee.Members[memberIndex]
		if member != r.Self && (verdict == nil || verdict.View < proposal.View) {
			r.Host.Send(member, &Resend{Height: r.lastSent.Height, Proposal: proposal})
		}
	}
}

// resendToLaggingPeer sends lastSent to peer if the replica has backed off and peerResend is from an earlier view of its height.
// A peer that has just restarted therefore does not wait for the timer. The reply is from a later view, so it gets no reply.
func (r *Replica) resendToLaggingPeer(peer units.Node, peerResend *Resend) {
	isPeerLagging := peerResend.Height == r.round.Height && peerResend.findLatestView() < r.lastSent.findLatestView()
	if isPeerLagging && r.computeCurrentResendInterval() > r.ResendInterval() {
		r.Host.Send(peer, r.buildResend())
	}
}
