package pbft

import (
	"slices"

	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// viewChangeRecord is the verified view change with the highest view that one member has sent at the current height.
// The zero value means that the member has sent none.
type viewChangeRecord struct {
	view  int64
	claim *Claim
	// prepared is a verified certificate that proves claim, or nil if claim states none.
	prepared *Certificate
}

// requestViewChange leaves the current view and broadcasts a view change for view, if that is a later one. The timeout of the
// new view starts only when a quorum has reached it, so that an isolated replica does not advance through views alone.
func (r *Replica) requestViewChange(view int64, cause Cause) {
	if view <= r.round.View || !r.canVoteAt(r.round.Height) {
		return
	}

	r.round.View = view
	r.isViewActive = false
	r.stopTimers()
	r.lastSent.Change = NewViewChange(r.Sign, r.Self, r.round, cause, r.prepared)

	r.updateTimersAndPropose()
	r.broadcastMessage(r.lastSent.Change)
}

// enterView activates view, which is the current view or a later one. The caller has evidence that a quorum has reached it.
func (r *Replica) enterView(view int64) {
	if view > r.round.View || !r.isViewActive {
		r.round.View = view
		r.isViewActive = true
		r.timeoutDeadline = units.Never
		r.resetBackoff()
		r.Host.Emit(&trace.RoundReport{At: r.Host.Now(), Node: r.Self, Height: r.round.Height, View: view})
	}
	r.updateTimersAndPropose()
}

// handleViewChange verifies and records viewChange, and then checks whether the replica must change or activate its view.
func (r *Replica) handleViewChange(sender units.Node, viewChange *ViewChange) (isValid bool) {
	if viewChange.Node != sender || !viewChange.isValidRound() || viewChange.View == 0 {
		return false
	}
	if viewChange.PreparedView != viewChange.Prepared.getView() || viewChange.PreparedView >= viewChange.View {
		return false
	}
	if viewChange.Height < r.round.Height {
		return true
	}
	if viewChange.Height > r.round.Height {
		return r.bufferFutureMessage(sender, viewChange, viewChange.Height)
	}
	memberIndex := r.committee.FindMemberIndex(sender)
	if memberIndex == notMember {
		return false
	}

	if r.viewChanges == nil {
		r.viewChanges = make([]viewChangeRecord, len(r.committee.Members))
	}
	if viewChange.View <= r.viewChanges[memberIndex].view {
		return true
	}
	if !r.verifyAndCountSignature(sender, viewChange.buildStatement(viewChange.Round), viewChange.Signature) {
		return false
	}

	record := viewChangeRecord{view: viewChange.View, claim: &viewChange.Claim}
	if viewChange.Prepared != nil {
		record.prepared = r.verifyClaimedCertificate(viewChange)
		if record.prepared == nil {
			return false
		}
	}
	r.viewChanges[memberIndex] = record
	r.applyViewChangeThresholds()
	return true
}

// verifyClaimedCertificate returns a valid prepared certificate that proves the claim of viewChange, or nil. Most claims of
// a view name the same round and block, so it reuses the last verified certificate when that matches.
func (r *Replica) verifyClaimedCertificate(viewChange *ViewChange) *Certificate {
	claimedRound := Round{Height: viewChange.Height, View: viewChange.PreparedView}
	if cached := r.lastVerifiedCertificate; cached != nil && cached.Round == claimedRound && cached.Block == viewChange.Block {
		return cached
	}

	certificate := viewChange.Prepared
	if certificate.Round != claimedRound || certificate.Block != viewChange.Block {
		return nil
	}
	if !r.verifyAndCountCertificate(certificate, Accept) {
		return nil
	}

	r.lastVerifiedCertificate = certificate
	r.checkCertificateEquivocation(certificate, Accept)
	return certificate
}

// applyViewChangeThresholds joins f+1 members that have requested a later view, since at least one of them is honest.
// Otherwise it activates the current view once a quorum has reached or passed it.
func (r *Replica) applyViewChangeThresholds() {
	laterViewCount, currentViewCount := 0, 0
	for _, record := range r.viewChanges {
		if record.view > r.round.View {
			laterViewCount++
		} else if record.view == r.round.View {
			currentViewCount++
		}
	}

	switch {
	case laterViewCount > r.committee.MaxFaulty:
		r.requestViewChange(r.findViewToJoin(), Joined)
	case laterViewCount+currentViewCount >= r.committee.Quorum:
		r.enterView(r.round.View)
	}
}

// findViewToJoin returns the highest view that at least f+1 members have requested or passed.
func (r *Replica) findViewToJoin() int64 {
	views := make([]int64, len(r.viewChanges))
	for i, record := range r.viewChanges {
		views[i] = record.view
	}
	slices.Sort(views)
	return views[len(views)-1-r.committee.MaxFaulty]
}

// collectClaims returns the claims of up to a quorum of the view changes for view, in ascending order of node,
// and the highest prepared certificate among them, or nil.
func (r *Replica) collectClaims(view int64) (claims []Claim, highestPrepared *Certificate) {
	for _, record := range r.viewChanges {
		if record.view != view || len(claims) == r.committee.Quorum {
			continue
		}

		claims = append(claims, *record.claim)
		if record.prepared.getView() > highestPrepared.getView() && r.Defect != defect.IgnorePreparedCertificates {
			highestPrepared = record.prepared
		}
	}
	return claims, highestPrepared
}

// verifyNewViewProof reports whether the claims and the certificate of proposal permit its block in its view. View 0 has neither.
// A later view needs the valid claims of a quorum, and a certificate for the block that is at least as high as each claim.
//
// This preserves safety. If any replica committed a block in an earlier view, then every quorum includes an honest claim of
// that view or a later one, and every prepared certificate from that view on is for the same block.
func (r *Replica) verifyNewViewProof(proposal *Proposal) bool {
	if proposal.View == 0 {
		return len(proposal.Claims) == 0 && proposal.Prepared == nil
	}
	if !r.verifyClaims(proposal) {
		return false
	}

	certificate := proposal.Prepared
	if certificate == nil {
		return true
	}
	if certificate.Height != proposal.Height || certificate.View >= proposal.View || certificate.Block != proposal.Block {
		return false
	}
	return r.verifyAndCountCertificate(certificate, Accept)
}

// verifyClaims reports whether proposal has signed claims from exactly a quorum of distinct members,
// none of which states a higher view than proposal.Prepared has.
func (r *Replica) verifyClaims(proposal *Proposal) bool {
	committee := r.CommitteeAt(proposal.Height)
	if len(proposal.Claims) != committee.Quorum {
		return false
	}

	// Requiring strictly ascending member indexes excludes both duplicates and non-members.
	previousIndex := notMember
	for i := range proposal.Claims {
		claim := &proposal.Claims[i]
		memberIndex := committee.FindMemberIndex(claim.Node)
		if memberIndex <= previousIndex {
			return false
		}
		if !r.verifyAndCountSignature(claim.Node, claim.buildStatement(proposal.Round), claim.Signature) {
			return false
		}
		if claim.PreparedView > proposal.Prepared.getView() && r.Defect != defect.IgnorePreparedCertificates {
			return false
		}
		previousIndex = memberIndex
	}
	return true
}
