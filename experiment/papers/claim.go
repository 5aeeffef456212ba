package papers

import "github.com/wavetank/wavetank/experiment/stats"

// Verdict is the result of comparing a claim with its measurement.
type Verdict string

// The values of [Verdict].
const (
	VerdictHolds       Verdict = "holds"
	VerdictDoesNotHold Verdict = "does not hold"
	VerdictNotTested   Verdict = "not tested"
)

// Claim is one claim of a paper, with its measurement and verdict.
type Claim struct {
	// Paper is [DefensePaper] or [TrustPaper].
	Paper string `json:"paper"`
	// Section is the paper's table or section that contains the claim.
	Section string `json:"where"`
	// Quantity describes the claim and what is measured to test it.
	Quantity string `json:"what"`
	// Claimed is the paper's value as text. It is empty for a qualitative claim.
	Claimed string `json:"claimed"`
	// Measured is nil if Verdict is [VerdictNotTested].
	Measured *stats.Estimate `json:"measured"`
	Verdict  Verdict         `json:"verdict"`
	// Reason explains Verdict, in complete sentences.
	Reason string `json:"reason"`
}

// measuredClaim is a claim with its measurement, before the verdict. See [Claim] for the first four fields.
type measuredClaim struct {
	section   string
	quantity  string
	claimed   string
	measured  stats.Estimate
	criterion criterion
	// failureCause, if set, is a cause that follows from wavetank's model. It is appended to the reason only if the claim does not hold.
	failureCause string
}

// evaluateClaim returns the claim of the paper paperName, with the verdict of its criterion.
func (c measuredClaim) evaluateClaim(paperName string) Claim {
	verdict, reason := c.criterion.evaluateMeasurement(c.measured)
	if verdict == VerdictDoesNotHold && c.failureCause != "" {
		reason += " " + c.failureCause
	}
	return Claim{
		Paper:    paperName,
		Section:  c.section,
		Quantity: c.quantity,
		Claimed:  c.claimed,
		Measured: new(c.measured),
		Verdict:  verdict,
		Reason:   reason,
	}
}

// untestedClaim is a claim that wavetank does not measure. See [Claim] for the fields.
type untestedClaim struct {
	section  string
	quantity string
	claimed  string
	reason   string
}

// buildClaim returns the claim of the paper paperName, with [VerdictNotTested].
func (c untestedClaim) buildClaim(paperName string) Claim {
	return Claim{
		Paper:    paperName,
		Section:  c.section,
		Quantity: c.quantity,
		Claimed:  c.claimed,
		Verdict:  VerdictNotTested,
		Reason:   c.reason,
	}
}
