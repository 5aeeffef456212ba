package safety

// This file checks PropertyTransactions. It shares no code with the pool: it reads the text of the bodies table, and uses only the
// bounds on submission and arrival that Workload states.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// Workload describes the transactions of a run. Transaction i is submitted from i/Rate to (i+1)/Rate seconds.
type Workload struct {
	// Rate is 0 if the run has no transactions.
	Rate float64
	// MaxDelay is the longest time from a submission until every node has the transaction.
	MaxDelay units.Time
	// Capacity is the maximum number of transactions in a block.
	Capacity int64
}

// indexRange contains the transactions from first to last, inclusive.
type indexRange struct{ first, last int64 }

// transactionEvidence contains the rows that the check of PropertyTransactions needs.
type transactionEvidence struct {
	// bodyByBlock contains the first body of each block, and hasConflictingBody the blocks that also have a different one.
	bodyByBlock        map[string]*trace.BlockBody
	hasConflictingBody map[string]bool
	// isFaultyProposal contains the blocks that a faulty validator proposed, and that may therefore omit any transaction.
	isFaultyProposal map[string]bool
}

func newTransactionEvidence() transactionEvidence {
	return transactionEvidence{
		bodyByBlock: map[string]*trace.BlockBody{}, hasConflictingBody: map[string]bool{}, isFaultyProposal: map[string]bool{},
	}
}

func (e *transactionEvidence) recordBody(body *trace.BlockBody) {
	first := e.bodyByBlock[body.Block]
	if first == nil {
		e.bodyByBlock[body.Block] = body
	} else if first.Transactions != body.Transactions {
		e.hasConflictingBody[body.Block] = true
	}
}

// recordProposer records proposal if a faulty validator chose the transactions of its block.
func (c *Checker) recordProposer(proposal *trace.Proposal) {
	if c.config.Workload.Rate > 0 && !c.config.HasMining && !c.isHonestAt(proposal.Node, proposal.At) {
		c.transactions.isFaultyProposal[proposal.Block] = true
	}
}

// checkTransactions checks the blocks that honest validators committed or, with mining, those of the final best chain.
// It stops at the first violation, since every later height would repeat it.
func (c *Checker) checkTransactions() {
	if c.config.Workload.Rate == 0 {
		return
	}
	blocks := c.bestChainIDs
	if !c.config.HasMining {
		blocks = nil
		for _, commit := range c.CollectFirstCommits() {
			blocks = append(blocks, commit.Block)
		}
	}

	ledger := transactionLedger{config: &c.config, evidence: &c.transactions, omittedIndex: -1}
	for i, block := range blocks {
		problem := ledger.appendBlock(block)
		if problem != "" {
			c.addViolation(PropertyTransactions, int64(i+1), "%s %s", block, problem)
			return
		}
	}
}

// transactionLedger replays the bodies of a chain.
type transactionLedger struct {
	config   *CheckerConfig
	evidence *transactionEvidence
	// included contains the transactions of the chain so far, as maximal ranges in ascending order.
	included []indexRange
	// omittedIndex is the last transaction that a block had to include and did not, and firstOmissionTime is when that first happened.
	omittedIndex      int64
	firstOmissionTime units.Time
}

// appendBlock adds the next block of the chain. It returns a clause that says how the block violates the property, or "".
func (l *transactionLedger) appendBlock(block string) (problem string) {
	body := l.evidence.bodyByBlock[block]
	isFaulty := l.evidence.isFaultyProposal[block]
	if body == nil {
		if l.config.Protocol != nil || isFaulty {
			return "" // a value without a batch
		}
		return "has no recorded body"
	}

	workload := l.config.Workload
	ranges, count, isValid := parseIndexRanges(body.Transactions)
	lastIndex := int64(-1)
	if len(ranges) > 0 {
		lastIndex = ranges[len(ranges)-1].last
	}
	switch {
	case !isValid || count != body.Count:
		return "has a malformed list of transactions"
	case l.evidence.hasConflictingBody[block]:
		return "was proposed with two different bodies"
	case count > workload.Capacity:
		return fmt.Sprintf("has %d transactions (maximum %d)", count, workload.Capacity)
	case float64(lastIndex-1) > workload.Rate*body.At.Seconds():
		return fmt.Sprintf("was created at %s, before its transaction %d was submitted", body.At, lastIndex)
	}

	repeatedIndex, hasRepeat := l.includeRanges(ranges)
	if hasRepeat {
		return fmt.Sprintf("repeats transaction %d, which an earlier block of the chain contains", repeatedIndex)
	}
	if isFaulty {
		return ""
	}
	return l.checkOmission(body, lastIndex)
}

// includeRanges adds ranges to l.included, unless they contain a transaction that is already there.
func (l *transactionLedger) includeRanges(ranges []indexRange) (repeatedIndex int64, hasRepeat bool) {
	sorted := append(l.included, ranges...)
	slices.SortStableFunc(sorted, func(a, b indexRange) int { return cmp.Compare(a.first, b.first) })

	l.included = sorted[:min(len(sorted), 1)]
	for _, next := range sorted[len(l.included):] {
		previous := &l.included[len(l.included)-1]
		switch {
		case next.first <= previous.last:
			return next.first, true
		case next.first == previous.last+1:
			previous.last = next.last
		default:
			l.included = append(l.included, next)
		}
	}
	return 0, false
}

// checkOmission is the part of appendBlock that detects a lost transaction: one that had certainly reached the block's creator, and
// that the chain lacks although the block has spare capacity or has the later transaction lastIndex.
//
// A registered protocol may leave out the transactions of a concurrent proposal that then fails, so it has its progress timeout to
// propose them again.
func (l *transactionLedger) checkOmission(body *trace.BlockBody, lastIndex int64) (problem string) {
	var oldestPending int64
	if len(l.included) > 0 && l.included[0].first == 0 {
		oldestPending = l.included[0].last + 1
	}

	workload := l.config.Workload
	hasArrived := float64(oldestPending+2) < workload.Rate*(body.At-workload.MaxDelay).Seconds() // one interval is a margin for rounding
	hasPriority := body.Count < workload.Capacity || oldestPending < lastIndex
	if !hasArrived || !hasPriority {
		return ""
	}

	if oldestPending != l.omittedIndex {
		l.omittedIndex, l.firstOmissionTime = oldestPending, body.At
	}
	if l.config.Protocol != nil && body.At-l.firstOmissionTime <= l.config.Protocol.ProgressTimeout {
		return ""
	}
	return fmt.Sprintf("omits transaction %d, which is lost: it had reached every node by %s, and no earlier block contains it",
		oldestPending, body.At)
}

// parseIndexRanges parses the text of [trace.BlockBody.Transactions], and counts its transactions.
func parseIndexRanges(text string) (ranges []indexRange, count int64, isValid bool) {
	previousLast := int64(-1)
	for item := range strings.FieldsFuncSeq(text, func(character rune) bool { return character == ',' }) {
		firstText, lastText, _ := strings.Cut(item, "-")
		first, firstErr := strconv.ParseInt(firstText, 10, 62)
		last, lastErr := strconv.ParseInt(cmp.Or(lastText, firstText), 10, 62)
		if firstErr != nil || lastErr != nil || first <= previousLast || last < first {
			return nil, 0, false
		}
		ranges = append(ranges, indexRange{first: first, last: last})
		count += last - first + 1
		previousLast = last
	}
	return ranges, count, true
}
