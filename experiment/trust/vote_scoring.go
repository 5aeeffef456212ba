package trust

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
	"github.com/wavetank/wavetank/trustagent/votefile"
	"github.com/wavetank/wavetank/units"
)

// DefaultScoringSeed is the seed of a model that scores votes whose own seed is unknown.
const DefaultScoringSeed = 1

// maxUnnotedHalfLives is the length of the longest input for which a result does not point out that evidence decays.
const maxUnnotedHalfLives = 4

// Scoring scores the validators of a table of votes or of a run directory with one model.
type Scoring struct {
	ModelOptions
	// Seed is that of the model's random draws. If it is nil, it is the run's own, or DefaultScoringSeed for a table.
	Seed *int64
	// IsMissingAbsent makes a validator without a row in a round of a table absent. Otherwise it is not a member in that round.
	IsMissingAbsent bool
	// OnProgress, if not nil, is called before each round of a table.
	OnProgress func(completedCount, roundCount int)
}

// ScoringResult contains the scores after the last round.
type ScoringResult struct {
	Model      string `json:"model"`
	Seed       int64  `json:"seed"`
	RoundCount int64  `json:"rounds"`
	// Scores maps each validator's name to its score, from 0 to 100, where lower is more suspect.
	Scores map[string]float64 `json:"scores"`
	// Validators is in ascending order of score.
	Validators []ScoredValidator `json:"validators"`
	// MissingColumns lists the optional columns that the model would use, and that the table lacks.
	MissingColumns []string `json:"missing_columns"`
	// Notes states what the scores cannot show, and which keys had no effect.
	Notes []string `json:"notes"`
}

// ScoredValidator is a validator's score and its evidence. A term that the model or the input does not define is nil.
type ScoredValidator struct {
	Name  string  `json:"validator"`
	Score float64 `json:"score"`
	Tier  string  `json:"tier"`
	// VerdictCount and DissentCount cover all conclusive rounds. The remaining fields are those of the trust table.
	VerdictCount  int64    `json:"verdicts"`
	DissentCount  int64    `json:"dissents"`
	AbsenceRate   float64  `json:"absent"`
	CorrectRate   float64  `json:"correct"`
	FaultRate     float64  `json:"fault"`
	ProposerScore *float64 `json:"proposer"`
	Penalty       *float64 `json:"penalty"`
	ProofCount    *int64   `json:"proofs"`
}

// scoredVotes is the output of a model, with what is needed to describe it.
type scoredVotes struct {
	trustagent.FinalScores
	config trustagent.Config
	seed   int64
	// names is indexed by validator index.
	names                   []string
	hasProposers, hasProofs bool
}

// ScoreRun scores the run in runDirectory, under its own trust keys unless the options replace them.
func (s Scoring) ScoreRun(ctx context.Context, runDirectory string) (*ScoringResult, error) {
	runScenario, err := s.loadRunScenario(runDirectory)
	if err != nil {
		return nil, err
	}
	scored := scoredVotes{hasProposers: true, hasProofs: true}
	scored.config, err = s.completeConfig(runScenario.Trust)
	if err != nil {
		return nil, err
	}
	history, err := trustagent.ReadHistory(runDirectory, runScenario.Validators())
	if err != nil {
		return nil, err
	}
	for _, node := range history.Validators {
		scored.names = append(scored.names, node.String())
	}

	agent, err := s.newAgent(&scored, history.Validators, runScenario.Seed)
	if err != nil {
		return nil, err
	}
	scored.FinalScores, err = agent.ScoreHistory(ctx, history)
	if err != nil {
		return nil, err
	}
	return scored.buildResult(runDirectory)
}

// loadRunScenario returns the scenario of a completed run with a committee, with the overrides applied.
func (s Scoring) loadRunScenario(runDirectory string) (*scenario.Scenario, error) {
	overrides, err := s.listOverrides()
	if err != nil {
		return nil, err
	}
	if err := requireCompletedRun(runDirectory); err != nil {
		return nil, err
	}
	storedScenario, err := scenario.LoadStored(runDirectory)
	if err != nil {
		return nil, err
	}
	if !storedScenario.HasCommittee() {
		return nil, fmt.Errorf("%s has no votes to score: its consensus is %s", runDirectory, storedScenario.Consensus.Kind)
	}
	return scenario.LoadStored(runDirectory, overrides...)
}

// ScoreTable scores the table of votes at path. It returns an error if the model's scores are undefined without an input that the
// table lacks. Evidence that is only incomplete is reported in the result.
func (s Scoring) ScoreTable(ctx context.Context, path string) (*ScoringResult, error) {
	config, err := s.buildConfig()
	if err != nil {
		return nil, err
	}
	votes, err := votefile.Read(path)
	if err != nil {
		return nil, err
	}
	if err := s.validateTableInputs(&config, votes); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}

	committeeSize := votes.MaxMemberCount
	if s.IsMissingAbsent {
		committeeSize = len(votes.Names)
	}
	config.ResolveDefaults(committeeSize)
	scored := scoredVotes{config: config, names: votes.Names, hasProposers: votes.HasColumn(votefile.ColumnProposer)}
	agent, err := s.newAgent(&scored, units.ListFirstNodes(len(votes.Names)), DefaultScoringSeed)
	if err != nil {
		return nil, err
	}
	scored.FinalScores, err = agent.ScoreRounds(ctx, s.iterateRounds(votes))
	if err != nil {
		return nil, err
	}

	result, err := scored.buildResult(path)
	if err != nil {
		return nil, err
	}
	s.describeMissingInputs(result, &config, votes)
	return result, nil
}

// iterateRounds yields the rounds of votes, and reports the progress.
func (s Scoring) iterateRounds(votes *votefile.Table) iter.Seq2[*trace.Round, []trace.Vote] {
	return func(yield func(*trace.Round, []trace.Vote) bool) {
		for round, roundVotes := range votes.IterateRounds(s.IsMissingAbsent) {
			if s.OnProgress != nil {
				s.OnProgress(int(round.Round-1), votes.CountRounds())
			}
			if !yield(round, roundVotes) {
				return
			}
		}
	}
}

// newAgent returns an agent for scored.config, and sets scored.seed.
func (s Scoring) newAgent(scored *scoredVotes, validators []units.Node, defaultSeed int64) (*trustagent.Agent, error) {
	scored.seed = defaultSeed
	if s.Seed != nil {
		scored.seed = *s.Seed
	}
	if err := options.CheckSeedRange(scored.seed, 1); err != nil {
		return nil, err
	}
	return trustagent.New(scored.config, validators, scored.seed)
}

func (s Scoring) validateTableInputs(config *trustagent.Config, votes *votefile.Table) error {
	if config.UsesDecisions() && !votes.HasColumn(votefile.ColumnDecision) {
		return fmt.Errorf("has no %s column, which trust.reference: decision needs; add it, or use the majority", votefile.ColumnDecision)
	}
	missingRowCount := votes.CountMissingRows()
	if missingRowCount > 0 && !s.IsMissingAbsent && config.Model.Kind == trustagent.ModelEigenTrust {
		return fmt.Errorf("lacks %d rows, so its committee changes, and eigentrust would rank validators by their time in it; "+
			"choose another model, or use --missing absent if the committee is fixed", missingRowCount)
	}
	return nil
}

// describeMissingInputs adds the columns and the rows that votes lacks to result.
func (s Scoring) describeMissingInputs(result *ScoringResult, config *trustagent.Config, votes *votefile.Table) {
	addNote := func(format string, args ...any) { result.Notes = append(result.Notes, fmt.Sprintf(format, args...)) }
	addMissingColumns := func(columns ...string) []string {
		columns = slices.DeleteFunc(columns, votes.HasColumn)
		result.MissingColumns = append(result.MissingColumns, columns...)
		return columns
	}

	if config.UsesProposals() {
		if len(addMissingColumns(votefile.ColumnProposer)) > 0 {
			addNote("the table has no proposer column, so the scores do not show who proposes invalid blocks")
		}
		addNote("a table has no proofs of equivocation, so the scores do not show it")
	}
	if config.HasLearner() {
		if columns := addMissingColumns(votefile.ColumnLatency, votefile.ColumnCPU, votefile.ColumnMemory); len(columns) > 0 {
			addNote("the table has no %s, so the agent takes those as equal for all validators", strings.Join(columns, ", "))
		}
	}
	if missingRowCount := votes.CountMissingRows(); missingRowCount > 0 && !s.IsMissingAbsent {
		addNote("%d rows are missing, each of which means that a validator was not a member in that round; "+
			"--missing absent counts them as absences", missingRowCount)
	}
}

// buildResult describes the scores of the votes at path. It returns an error if they are based on no verdict.
func (v *scoredVotes) buildResult(path string) (*ScoringResult, error) {
	var verdictCount, dissentCount int64
	for i := range v.Rows {
		verdictCount += v.VerdictCounts[i]
		dissentCount += v.DissentCounts[i]
	}
	if verdictCount == 0 {
		return nil, fmt.Errorf("%s: has no conclusive round, in which a third of the committee casts a majority verdict", path)
	}

	result := &ScoringResult{
		Model:          v.config.Model.Kind,
		Seed:           v.seed,
		RoundCount:     v.Rows[0].Round,
		Scores:         map[string]float64{},
		MissingColumns: []string{},
		Notes:          append([]string{}, v.config.ListUnusedKeyNotes()...),
	}
	for i, name := range v.names {
		result.Scores[name] = v.Rows[i].Score
		result.Validators = append(result.Validators, v.describeValidator(i))
	}
	slices.SortStableFunc(result.Validators, func(a, b ScoredValidator) int { return cmp.Compare(a.Score, b.Score) })

	if halfLife := v.config.HalfLifeRounds; result.RoundCount > maxUnnotedHalfLives*halfLife && result.Model != trustagent.ModelReputation {
		result.Notes = append(result.Notes, fmt.Sprintf("evidence halves every %d rounds, so early rounds hardly affect the scores; "+
			"--set trust.half_life=%d keeps at least half of their weight", halfLife, result.RoundCount))
	}
	if dissentCount == 0 {
		result.Notes = append(result.Notes, "no verdict opposes its round's reference, so no score is evidence of dishonest voting")
	}
	if warmUpCount := v.config.CountWarmUpVerdicts(); verdictCount <= int64(warmUpCount) {
		result.Notes = append(result.Notes,
			fmt.Sprintf("the agent gives no penalty in its first %d verdicts, so the scores are those of formula", warmUpCount))
	}
	return result, nil
}

func (v *scoredVotes) describeValidator(validatorIndex int) ScoredValidator {
	row := v.Rows[validatorIndex]
	validator := ScoredValidator{
		Name:         v.names[validatorIndex],
		Score:        row.Score,
		Tier:         row.Tier,
		VerdictCount: v.VerdictCounts[validatorIndex],
		DissentCount: v.DissentCounts[validatorIndex],
		AbsenceRate:  row.AbsenceRate,
		CorrectRate:  row.CorrectRate,
		FaultRate:    row.FaultRate,
	}
	if v.hasProposers {
		validator.ProposerScore = &row.ProposerScore
	}
	if v.config.HasPenalty() {
		validator.Penalty = &row.Penalty
	}
	if v.hasProofs {
		validator.ProofCount = &row.ProofCount
	}
	return validator
}
