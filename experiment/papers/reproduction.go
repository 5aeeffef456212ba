package papers

import (
	"context"
	"fmt"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/experiment/parallel"
)

// The names by which [Reproduction.Papers] selects a paper.
const (
	DefensePaper = "defense"
	TrustPaper   = "trust"
)

// minSeedCount is the number of values that a confidence interval needs.
const minSeedCount = 2

// Reproduction reruns the experiments of the two papers.
type Reproduction struct {
	// Papers contains [DefensePaper], [TrustPaper] or both. Nil selects both.
	Papers []string
	// SeedCount is the number of consecutive seeds, starting at FirstSeed, on which each case runs.
	SeedCount int
	FirstSeed int64
	// Pool executes the runs in parallel. Its progress restarts with each experiment.
	Pool parallel.Pool
}

// paper contains the claims of one paper.
type paper struct {
	name string
	// measureClaims runs the paper's experiments.
	measureClaims  func(ctx context.Context) ([]measuredClaim, error)
	untestedClaims []untestedClaim
}

// Run returns the claims of the selected papers, with their verdicts. For each paper, the untested claims follow the measured ones.
func (r Reproduction) Run(ctx context.Context) ([]Claim, error) {
	allPapers := []paper{
		{name: DefensePaper, measureClaims: r.measureDefenseClaims, untestedClaims: untestedDefenseClaims},
		{name: TrustPaper, measureClaims: r.measureTrustClaims, untestedClaims: untestedTrustClaims},
	}
	selectedPapers, err := options.SelectByName("paper", allPapers, func(p paper) string { return p.name }, r.Papers)
	if err != nil {
		return nil, err
	}
	if r.SeedCount < minSeedCount {
		return nil, fmt.Errorf("--seeds must be at least %d for a confidence interval, not %d", minSeedCount, r.SeedCount)
	}

	var claims []Claim
	for _, selectedPaper := range selectedPapers {
		measuredClaims, err := selectedPaper.measureClaims(ctx)
		if err != nil {
			return nil, err
		}

		for _, claim := range measuredClaims {
			claims = append(claims, claim.evaluateClaim(selectedPaper.name))
		}
		for _, claim := range selectedPaper.untestedClaims {
			claims = append(claims, claim.buildClaim(selectedPaper.name))
		}
	}
	return claims, nil
}
