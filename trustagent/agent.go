package trustagent

import (
	"context"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/recovery"
	"github.com/wavetank/wavetank/rl"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Agent is a [trace.Agent] that emits the rows of the trust table. Those rows depend only on the rounds, votes and
// equivocation proofs, and not on when Step is called, so the replay of a finished run gives the same rows as the live run.
type Agent struct {
	config Config
	// validators is the initial committee, in ascending order.
	validators  []units.Node
	decayFactor float64
	assembler   roundAssembler

	// evidenceByValidator is indexed by validator index.
	evidenceByValidator []validatorEvidence
	// unknownProposer counts the proposals of the rounds that name no proposer, which only recorded votes can have.
	unknownProposer validatorEvidence
	model           Model
	governor        *governor // nil until EnableGovernance is called

	// stopCtx is the argument of StopOnCancel, and stopErr is its cause or the model's failure, once either has stopped the agent.
	stopCtx context.Context
	stopErr error

	// pendingProofs have been observed, but are not yet counted in evidenceByValidator.
	pendingProofs []*trace.EquivocationProof
	// latestRound is the last round that was added to evidenceByValidator, or nil.
	latestRound *trace.Round
	// termsBuffer is a buffer that emitScores reuses.
	termsBuffer []trace.TrustScore
}

// New returns an agent for the initial committee validators, which must be in ascending order.
// [Config.ResolveDefaults] must have been called on c. If the model has a learner, New reads c.PolicyPath if that is set.
func New(c Config, validators []units.Node, seed int64) (*Agent, error) {
	if c.PolicyPath == "" || !c.HasLearner() {
		return NewWithPolicy(c, nil, validators, seed), nil
	}

	policy, err := c.readPolicy()
	if err != nil {
		return nil, err
	}
	return NewWithPolicy(c, policy, validators, seed), nil
}

// NewWithPolicy is like [New], but uses policy and ignores c.PolicyPath. If policy is nil, the network has random initial weights.
func NewWithPolicy(c Config, policy *rl.Policy, validators []units.Node, seed int64) *Agent {
	agent := &Agent{
		config:              c,
		stopCtx:             context.Background(),
		validators:          validators,
		decayFactor:         c.computeDecayFactor(),
		assembler:           roundAssembler{validators: validators},
		evidenceByValidator: make([]validatorEvidence, len(validators)),
	}

	setup := Setup{
		ValidatorCount:      len(validators),
		DecayFactor:         agent.decayFactor,
		Key:                 keyed.New(seed, "trust model"),
		config:              &agent.config,
		evidenceByValidator: agent.evidenceByValidator,
		policy:              policy,
		seed:                seed,
	}
	agent.callModel(func() (err error) {
		agent.model, err = c.Model.Value.NewModel(setup)
		return err
	})
	return agent
}

// callModel calls function, and stops the agent if a.stopCtx is canceled, or if function returns an error or panics.
func (a *Agent) callModel(function func() error) {
	err := recovery.Call(function)
	switch {
	case a.stopCtx.Err() != nil:
		a.stopErr = context.Cause(a.stopCtx)
	case err != nil && a.latestRound == nil:
		a.stopErr = fmt.Errorf("the model %s could not start: %w", a.config.Model.Kind, err)
	case err != nil:
		a.stopErr = fmt.Errorf("the model %s, in round %d: %w", a.config.Model.Kind, a.latestRound.Round, err)
	}
}

// EnableGovernance makes the agent send reconfiguration commands, according to its scores, to all nodeCount nodes of a live run.
func (a *Agent) EnableGovernance(nodeCount int) {
	a.governor = newGovernor(a.validators, nodeCount, a.config.GraceRounds)
}

// StopOnCancel makes the agent abandon its remaining rounds when ctx is canceled, since one step can take minutes of training.
func (a *Agent) StopOnCancel(ctx context.Context) { a.stopCtx = ctx }

// Err returns the error that stopped the agent, or nil. It names the model if that failed. After it, the agent's scores are invalid.
func (a *Agent) Err() error { return a.stopErr }

// Observe implements [trace.Agent].
func (a *Agent) Observe(row trace.Row) {
	if proof, ok := row.(*trace.EquivocationProof); ok {
		a.pendingProofs = append(a.pendingProofs, proof)
	}
	a.assembler.addRow(row)
}

// Step implements [trace.Agent]. It adds the rounds observed since the previous call to the evidence, and emits the scores that are due.
func (a *Agent) Step(_ units.Time, output trace.AgentOutput) {
	for _, round := range a.assembler.takeRounds() {
		// A round is scored only when the next round exists, since the scores of the last round must count all remaining proofs.
		if a.stopErr == nil && a.latestRound != nil && a.latestRound.Round%a.config.ScoreIntervalRounds == 0 {
			a.countProofsUntil(a.latestRound.At)
			scores := a.emitScores(output)
			if a.governor != nil {
				a.governor.applyScores(scores, output)
			}
		}
		if a.stopErr != nil {
			return
		}
		a.addRound(round)
	}
}

// Finish processes the remaining rounds, and emits the scores of the last round, which count all equivocation proofs of the run.
func (a *Agent) Finish(endTime units.Time, output trace.AgentOutput) {
	a.Step(endTime, output)
	if a.latestRound != nil && a.stopErr == nil {
		a.countProofsUntil(units.Never)
		a.emitScores(output)
	}
}

// addRound updates the evidence and the configured model with one round.
func (a *Agent) addRound(round *Round) {
	round.reference = round.computeMajorityReference()
	if a.config.Reference == referenceDecision {
		round.reference = round.computeDecisionReference()
	}

	for validatorIndex, vote := range round.votes {
		if vote != nil {
			evidence := &a.evidenceByValidator[validatorIndex]
			evidence.decaySums(a.decayFactor)
			evidence.addRound(round, validatorIndex, round.reference)
		}
	}

	if round.proposerIndex < 0 {
		a.unknownProposer.decaySums(a.decayFactor)
		a.unknownProposer.addProposal(round, round.reference)
	}

	a.latestRound = round.row
	a.callModel(func() error { return a.model.ObserveRound(a.stopCtx, round) })
}

// countProofsUntil moves the proofs that were found at or before cutoffTime from a.pendingProofs to the evidence.
func (a *Agent) countProofsUntil(cutoffTime units.Time) {
	isDue := func(proof *trace.EquivocationProof) bool { return proof.At <= cutoffTime }
	for _, proof := range a.pendingProofs {
		if validatorIndex := findValidatorIndex(a.validators, proof.Node); validatorIndex >= 0 && isDue(proof) {
			a.evidenceByValidator[validatorIndex].proofCount++
		}
	}
	a.pendingProofs = slices.DeleteFunc(a.pendingProofs, isDue)
}

// emitScores emits a row for each validator at a.latestRound, and returns those rows. It emits none if the model fails.
func (a *Agent) emitScores(output trace.AgentOutput) []*trace.TrustScore {
	terms := a.computeTerms()
	var scores []float64
	a.callModel(func() (err error) {
		// The model gets a copy, since terms become the rows.
		a.termsBuffer = append(a.termsBuffer[:0], terms...)
		scores, err = a.model.ComputeScores(a.stopCtx, a.termsBuffer)
		if err != nil {
			return err
		}
		return a.validateScores(scores)
	})
	if a.stopErr != nil {
		return nil
	}

	rows := make([]*trace.TrustScore, len(terms))
	for validatorIndex := range terms {
		row := &terms[validatorIndex]
		row.Score = roundForTrace(scores[validatorIndex])
		row.Tier = classifyTier(row)
		output.Emit(row)
		rows[validatorIndex] = row
	}
	return rows
}

// computeTerms returns the row of each validator at a.latestRound, without its score and tier.
func (a *Agent) computeTerms() []trace.TrustScore {
	medianRejectionRate := computeMedianRejectionRate(a.evidenceByValidator, &a.unknownProposer)
	terms := make([]trace.TrustScore, len(a.validators))
	for validatorIndex, node := range a.validators {
		row := a.evidenceByValidator[validatorIndex].computeFormulaTerms(medianRejectionRate)
		row.At = a.latestRound.At
		row.Round = a.latestRound.Round
		row.Node = node
		terms[validatorIndex] = row
	}
	return terms
}

// validateScores returns an error unless scores has an element for each validator that is from 0 to maxScore after rounding.
func (a *Agent) validateScores(scores []float64) error {
	if len(scores) != len(a.validators) {
		return fmt.Errorf("it returned %d scores for %d validators", len(scores), len(a.validators))
	}
	for validatorIndex, score := range scores {
		roundedScore := roundForTrace(score)
		isInRange := roundedScore >= 0 && roundedScore <= maxScore // false for NaN
		if !isInRange {
			return fmt.Errorf("the score of %s is %g, which is not from 0 to %d", a.validators[validatorIndex], score, maxScore)
		}
	}
	return nil
}
