package safety

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Checker checks the rows of a run as a stream. A commit must be observed after the block, the proposal and the certificate that
// it depends on, and commits and reorgs must be observed in order of time.
type Checker struct {
	config     CheckerConfig
	rules      protocolRules
	committees *committeeHistory
	heights    map[int64]*heightState
	validators map[units.Node]*validatorState
	// attackStartByValidator contains the time from which each validator in config.Faulty counts as faulty.
	attackStartByValidator map[units.Node]units.Time

	// maxCommittedHeight is the maximum height that an honest validator committed.
	maxCommittedHeight int64
	// maxCertificateHeight is the maximum height of any certificate.
	maxCertificateHeight int64
	commitCount          int64

	minedBlocksByID map[string]*trace.Block
	// bestChainIDs contains the block IDs of the final best chain, from height 1.
	bestChainIDs []string
	// latestViewChanges contains the first honest request for each view, at the maximum height that has a request.
	latestViewChanges []*trace.ViewChange
	// conflictingBlockByHeight contains the ID of the second certified block of each height that has one.
	conflictingBlockByHeight map[int64]string
	transactions             transactionEvidence
	// violationDetails describes the first violation of each property at each height.
	violationDetails map[violationKey]string
}

// violationKey identifies a violation. Violations with the same key are counted once.
type violationKey struct {
	property string
	height   int64
}

// heightState is what the checker has observed at one height.
type heightState struct {
	firstHonestCommit *trace.Commit
	// faultyCommitBlocks contains the distinct IDs of the blocks that faulty validators committed.
	faultyCommitBlocks []string
	// firstCertifiedBlock is the ID of the first block that a quorum certified.
	firstCertifiedBlock string
	// evidence is released, and nil, once every validator has committed the height.
	evidence *commitEvidence
}

// commitEvidence contains the proposals and certificates that can justify a commit at one height.
type commitEvidence struct {
	proposedBlocks []string // the IDs that the proposer of any view proposed
	certificates   []certificateSummary
	commitCount    int
}

// validatorState contains one validator's latest commits. Both are zero before its first commit.
type validatorState struct {
	lastCommit trace.Commit
	// earlierCommit is its last commit at a time strictly before lastCommit.At.
	earlierCommit trace.Commit
}

// NewChecker returns a checker that has observed no row.
func NewChecker(config CheckerConfig) *Checker {
	checker := &Checker{
		config:                   config,
		committees:               newCommitteeHistory(&config),
		heights:                  map[int64]*heightState{},
		validators:               map[units.Node]*validatorState{},
		attackStartByValidator:   config.mapAttackStartTimes(),
		minedBlocksByID:          map[string]*trace.Block{},
		conflictingBlockByHeight: map[int64]string{},
		transactions:             newTransactionEvidence(),
		violationDetails:         map[violationKey]string{},
	}
	for _, node := range config.Validators {
		checker.validators[node] = &validatorState{}
	}
	checker.rules = pbftRules{Checker: checker}
	if config.Protocol != nil {
		checker.rules = newRegisteredRules(checker)
	}
	return checker
}

// Observe checks and records the next row, which may be of any table.
func (c *Checker) Observe(row trace.Row) {
	switch row := row.(type) {
	case *trace.Block:
		c.minedBlocksByID[row.ID] = row
	case *trace.Proposal:
		c.rules.recordProposal(row)
		c.recordProposer(row)
	case *trace.BlockBody:
		c.transactions.recordBody(row)
	case *trace.Certificate:
		c.observeCertificate(row)
	case *trace.CommitteeChange:
		c.observeCommitteeChange(row)
	case *trace.Commit:
		c.observeCommit(row)
	case *trace.ViewChange:
		c.observeViewChange(row)
	case *trace.Event:
		if row.Kind == trace.EventReorg && c.isHonestAt(row.Node, row.At) {
			c.checkReorg(row)
		}
	case *trace.BestChainBlock:
		c.observeBestChainBlock(row)
	}
}

// CollectFirstCommits returns the first commit by an honest validator at each height, from height 1 until a height has none.
func (c *Checker) CollectFirstCommits() []*trace.Commit {
	var commits []*trace.Commit
	for commit := c.findFirstHonestCommit(1); commit != nil; commit = c.findFirstHonestCommit(commit.Height + 1) {
		commits = append(commits, commit)
	}
	return commits
}

// Finish runs the checks that need the whole trace, and returns the report of a run that stopped at endTime.
func (c *Checker) Finish(endTime units.Time) *Report {
	c.config.removeUnstartedAttacks(endTime)
	c.rules.finishCommits()
	c.checkBestChainHeight()
	c.checkTransactions()
	progress, progressUnknownReason := c.checkProgress(endTime)

	report := &Report{
		ViolationCount:        len(c.violationDetails),
		FirstViolations:       c.listFirstViolations(),
		HeightCount:           max(c.maxCommittedHeight, int64(len(c.bestChainIDs))),
		CommitCount:           c.commitCount,
		Progress:              progress,
		ProgressUnknownReason: progressUnknownReason,
	}
	if report.ViolationCount == 0 {
		report.Caveat = c.describeConflictingCertificates()
	}
	return report
}

// addViolation records a violation of property at height, with a formatted detail, unless one is already recorded.
func (c *Checker) addViolation(property string, height int64, format string, args ...any) {
	key := violationKey{property: property, height: height}
	if c.violationDetails[key] == "" {
		c.violationDetails[key] = fmt.Sprintf(format, args...)
	}
}

// listFirstViolations returns up to maxListedViolations violations, ordered by height and then by property.
func (c *Checker) listFirstViolations() []Violation {
	keys := slices.SortedFunc(maps.Keys(c.violationDetails), func(a, b violationKey) int {
		return cmp.Or(cmp.Compare(a.height, b.height), cmp.Compare(a.property, b.property))
	})
	violations := []Violation{} // encoded as [] and not as null
	for _, key := range keys[:min(len(keys), maxListedViolations)] {
		violations = append(violations, Violation{Property: key.property, Height: key.height, Detail: c.violationDetails[key]})
	}
	return violations
}

// getOrAddHeight returns the state of height.
func (c *Checker) getOrAddHeight(height int64) *heightState {
	state := c.heights[height]
	if state == nil {
		state = &heightState{}
		c.heights[height] = state
	}
	return state
}

func (s *heightState) getOrAddEvidence() *commitEvidence {
	if s.evidence == nil {
		s.evidence = &commitEvidence{}
	}
	return s.evidence
}

// findFirstHonestCommit returns the first commit by an honest validator at height, or nil if there is none.
func (c *Checker) findFirstHonestCommit(height int64) *trace.Commit {
	if state := c.heights[height]; state != nil {
		return state.firstHonestCommit
	}
	return nil
}

// isHonestValidator reports whether node is a validator that is honest for the whole run. Before Finish, use isHonestAt.
func (c *Checker) isHonestValidator(node units.Node) bool {
	return c.validators[node] != nil && !c.config.Faulty.Contains(node)
}
