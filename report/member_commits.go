package report

// This file shows a registered protocol, of which the report knows only the commits.

import (
	"fmt"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// longWaitPeriods is the number of the protocol's periods beyond which a member's wait for its next commit is drawn.
const longWaitPeriods = 3

// memberCommits aggregates the commits of a registered protocol. Its memory grows with the heights and the long waits, and not with
// the commits.
type memberCommits struct {
	// heights has the first commit of each new highest height, by any node.
	heights heightHistory
	// memberByNode has no entry for a node that is not a member.
	memberByNode map[units.Node]*memberProgress
	longWait     units.Time
}

// memberProgress is the commit history of one member.
type memberProgress struct {
	// height is the highest that the member has committed, first at commitTime.
	height     int64
	commitTime units.Time
	// longWaits are the intervals between two such commits that exceed memberCommits.longWait.
	longWaits [][2]units.Time
}

// newMemberCommits returns nil unless s has a registered protocol that commits.
func newMemberCommits(s *scenario.Scenario) *memberCommits {
	if !s.HasOutsideProtocol() || s.ProtocolSpec.NeverCommits {
		return nil
	}
	commits := &memberCommits{memberByNode: map[units.Node]*memberProgress{}, longWait: longWaitPeriods * s.Period}
	for _, node := range s.Members() {
		commits.memberByNode[node] = &memberProgress{}
	}
	return commits
}

func (m *memberCommits) recordCommit(commit *trace.Commit) {
	m.heights.recordHeight(commit.At, commit.Height)

	member := m.memberByNode[commit.Node]
	if member != nil && commit.Height > member.height {
		member.longWaits = m.listLongWaits(member, commit.At)
		member.height, member.commitTime = commit.Height, commit.At
	}
}

// listLongWaits returns member.longWaits, followed by its current wait until now if that is long.
func (m *memberCommits) listLongWaits(member *memberProgress, now units.Time) [][2]units.Time {
	if now-member.commitTime <= m.longWait {
		return member.longWaits
	}
	return append(member.longWaits, [2]units.Time{member.commitTime, now})
}

// summarizeMemberCommits adds the headline and the key metrics of a registered protocol.
func (b *runPageBuilder) summarizeMemberCommits() {
	s := b.scenario
	if s.HasOutsideProtocol() && s.ProtocolSpec.NeverCommits {
		b.page.addFinding("The protocol %s sent %s. It commits nothing, so its results are in its own tables.",
			s.Consensus.Kind, FormatCount(b.summary.Network.Sent, "frame"))
	}
	if b.collector.commits == nil || b.summary.Commits.Height == nil {
		return
	}

	b.page.addFinding("%s", b.describeCommits("protocol "+s.Consensus.Kind, ""))
	b.addUnknownProgressFinding()
	b.page.addKeyMetric("Committed", fmt.Sprint(*b.summary.Commits.Height), "heights; progress "+b.summary.Safety.Progress)
	b.addCommitIntervalMetric()
}

// buildWaitsFigure shows when each member went for long without a commit. It returns nil if none did.
func (b *runPageBuilder) buildWaitsFigure() *figure.Figure {
	commits := b.collector.commits
	if commits == nil {
		return nil
	}

	waitSwatch := newSwatch("No commit for over "+formatDuration(commits.longWait), figure.Red)
	chart := &figure.LaneChart{
		X:      b.buildTimeAxis(),
		Legend: []figure.LegendEntry{newSwatch("Committing", figure.LaneBackground), waitSwatch},
	}
	members := b.scenario.Members()
	hasLongWait := false
	for _, node := range members[:min(len(members), maxValidatorLaneCount)] {
		lane := b.newNodeLane(node)
		for _, wait := range commits.listLongWaits(commits.memberByNode[node], b.endTime) {
			lane.AddCell(b.mapToTimeAxis(wait[0]), b.mapToTimeAxis(wait[1]), waitSwatch.Color)
			hasLongWait = true
		}
		chart.Lanes = append(chart.Lanes, lane)
	}
	if !hasLongWait {
		return nil
	}

	caption := fmt.Sprintf("When each member waited for a new height for over %d times the protocol's usual interval.", longWaitPeriods)
	if len(members) > maxValidatorLaneCount {
		caption += fmt.Sprintf(" Only %d of the %d members are shown.", maxValidatorLaneCount, len(members))
	}
	return &figure.Figure{Name: "waits", Title: "Long waits by member", Caption: caption, Chart: chart}
}

// formatCommittedHeight returns the cell of node in the table of peers, which is empty if it is not a member.
func (m *memberCommits) formatCommittedHeight(node units.Node) string {
	if member := m.memberByNode[node]; member != nil {
		return fmt.Sprint(member.height)
	}
	return ""
}
