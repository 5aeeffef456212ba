package safety

import (
	"fmt"
	"io"
	"slices"
)

// The properties that a [Checker] checks.
const (
	// PropertyAgreement requires that honest validators commit the same block at each height, under the same committee,
	// and that no other block is certified there unless the fault bound is exceeded.
	PropertyAgreement = "agreement"
	// PropertyValidity requires that a validator commits heights in order, and commits only a block that was proposed and certified
	// at that height and, if it is mined, that extends the validator's previous commit. It also requires that each block of the
	// final best chain extends the previous one. Under a registered protocol it requires that a committed value was proposed.
	PropertyValidity = "validity"
	// PropertyOrder requires that a node of a registered protocol commits consecutive heights, except where a restart or its spec
	// allows otherwise. Under the built-in protocols this is part of PropertyValidity.
	PropertyOrder = "order"
	// PropertyFinality requires that no reorg removes a committed block from an honest validator's chain or the final best chain.
	PropertyFinality = "finality"
	// PropertyTransactions requires that the chain contains no transaction twice, and that no honest node's block on it omits a
	// transaction that had reached the node, unless the block is full of older ones.
	PropertyTransactions = "transactions"
	// PropertyProgress requires that the committee keeps committing, and that each honest validator that is connected to it follows.
	PropertyProgress = "progress"
)

// The outcomes of the progress check.
const (
	// ProgressHeld means that the committee committed a height that started after the faults and attacks last changed,
	// and that its wait at the end of the run was a usual one.
	ProgressHeld = "held"
	// ProgressViolated means that the committee, with or without a quorum, or an honest validator was stalled at the end of the run.
	ProgressViolated = "violated"
	// ProgressUnknown means that the trace shows neither, for example because the run ended too soon.
	ProgressUnknown = "unknown"
)

// reasonNoCommittee is the [Report.ProgressUnknownReason] of a run without validators.
const reasonNoCommittee = "there is no committee"

// maxListedViolations limits the length of [Report.FirstViolations]. After a fork, every later height may have a violation.
const maxListedViolations = 20

// Violation is a property that does not hold at a height.
type Violation struct {
	Property string `json:"property"`
	Height   int64  `json:"height"`
	Detail   string `json:"detail"`
}

// String returns a one-line description of the violation.
func (v Violation) String() string {
	return fmt.Sprintf("%s is violated at height %d: %s", v.Property, v.Height, v.Detail)
}

// Report is the result of a check, and the safety section of summary.json.
type Report struct {
	// ViolationCount counts each property once for each height at which it is violated.
	ViolationCount int `json:"violations"`
	// FirstViolations lists up to 20 violations, from the lowest height.
	FirstViolations []Violation `json:"first"`
	// HeightCount and CommitCount count the heights and the commit rows that were checked.
	HeightCount int64 `json:"heights"`
	CommitCount int64 `json:"commits"`
	// Progress is ProgressHeld, ProgressViolated or ProgressUnknown. ProgressUnknownReason explains the last of these.
	Progress              string `json:"progress"`
	ProgressUnknownReason string `json:"progress_unknown_because"`
	// Caveat, if not empty, explains why a run with no violation may still have been unsafe. A summary lists it among its notes.
	Caveat string `json:"-"`
}

// Print writes the report to w as human-readable text.
func (r *Report) Print(w io.Writer) {
	for _, violation := range r.FirstViolations {
		fmt.Fprintln(w, violation)
	}
	if unlistedCount := r.ViolationCount - len(r.FirstViolations); unlistedCount > 0 {
		fmt.Fprintf(w, "and %d more\n", unlistedCount)
	}

	hasCommittee := r.ProgressUnknownReason != reasonNoCommittee
	if r.ViolationCount == 0 {
		if hasCommittee {
			fmt.Fprintf(w, "no violation in %d commits and a chain of height %d\n", r.CommitCount, r.HeightCount)
		} else {
			fmt.Fprintf(w, "no violation in a chain of height %d; there is no committee to check\n", r.HeightCount)
		}
	}
	if r.Caveat != "" {
		fmt.Fprintln(w, "note:", r.Caveat)
	}
	if !hasCommittee {
		return
	}

	switch r.Progress {
	case ProgressHeld:
		fmt.Fprintln(w, "progress held: the committee was committing at the end of the run, after the last change of any fault or attack")
	case ProgressUnknown:
		fmt.Fprintln(w, "progress is unknown:", r.ProgressUnknownReason)
	}
}

// HasViolation reports whether r.FirstViolations contains a violation of property.
func (r *Report) HasViolation(property string) bool {
	return slices.ContainsFunc(r.FirstViolations, func(violation Violation) bool { return violation.Property == property })
}
