package report

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/report/figure"
	"github.com/wavetank/wavetank/trace"
)

// maxProposalLaneCount is the maximum number of proposals in the governance figure.
const maxProposalLaneCount = 24

var (
	// noStage is the stage of a proposal that has not started, has ended, or has been replaced. It is not drawn.
	noStage     = figure.LegendEntry{}
	activeStage = newSwatch("Active", figure.Green)

	// stageByEventKind maps a kind of governance event to the stage that it starts. Any other kind ends its proposal.
	stageByEventKind = map[string]figure.LegendEntry{
		trace.GovernanceProposed:     newSwatch("Shadow", figure.SkyBlue),
		trace.GovernanceShadowed:     newSwatch("Vote", figure.Blue),
		trace.GovernancePassed:       newSwatch("Grace", figure.Amber),
		trace.GovernanceActivated:    activeStage,
		trace.GovernanceAlarmRaised:  newSwatch("Active, with an alarm", figure.Red),
		trace.GovernanceAlarmCleared: activeStage,
	}
)

// listProposalEvents returns the governance events that no reorg reverted, except for the controller's advice.
func (b *runPageBuilder) listProposalEvents() []*trace.GovernanceEvent {
	var events []*trace.GovernanceEvent
	for _, event := range b.collector.governance.Events {
		if event.Kind != trace.GovernanceAdvised {
			events = append(events, event)
		}
	}
	return events
}

// buildGovernanceFigure shows the stages of each proposal to change the defense's parameters.
func (b *runPageBuilder) buildGovernanceFigure() *figure.Figure {
	events := b.listProposalEvents()
	if len(events) == 0 {
		return nil
	}

	var proposalNumbers []int64
	for _, event := range events {
		if event.Kind == trace.GovernanceProposed {
			proposalNumbers = append(proposalNumbers, event.ProposalNumber)
		}
	}

	caption := "Each proposal of the controller is tested on a shadow ledger, is voted on by the miners, " +
		"and becomes active after a grace period."
	if len(proposalNumbers) > maxProposalLaneCount {
		caption += fmt.Sprintf(" These are the last %d of %d.", maxProposalLaneCount, len(proposalNumbers))
		proposalNumbers = proposalNumbers[len(proposalNumbers)-maxProposalLaneCount:]
	}

	chart := &figure.LaneChart{X: b.buildTimeAxis()}
	for _, proposalNumber := range proposalNumbers {
		lane, legend := b.buildProposalLane(proposalNumber, events)
		chart.Lanes = append(chart.Lanes, lane)
		chart.Legend = append(chart.Legend, legend...)
	}
	return &figure.Figure{Name: "governance", Title: "Proposals and votes", Caption: caption, Chart: chart}
}

// buildProposalLane returns the lane of one proposal, and the legend entries of its stages. events must contain the
// events of all proposals: a proposal stops being active when another is activated, and becomes active again if that
// one is rolled back.
func (b *runPageBuilder) buildProposalLane(proposalNumber int64, events []*trace.GovernanceEvent) (figure.Lane, []figure.LegendEntry) {
	const notReplaced = 0 // proposal numbers start at 1

	lane := figure.Lane{Label: fmt.Sprint("Proposal ", proposalNumber), LabelColor: figure.Gray}
	var legend []figure.LegendEntry
	stage := noStage
	var stageStartX float64
	enterStage := func(nextStage figure.LegendEntry, x float64) {
		if stage != noStage {
			lane.AddCell(stageStartX, x, stage.Color)
			legend = append(legend, stage)
		}
		stage = nextStage
		stageStartX = x
	}

	isActivated := false
	replacementNumber := int64(notReplaced)
	for _, event := range events {
		x := b.mapToTimeAxis(min(event.At, b.endTime))
		switch {
		case event.ProposalNumber == proposalNumber:
			enterStage(stageByEventKind[event.Kind], x)
			if stage == noStage {
				lane.Label += ", " + formatGovernanceEventKind(event)
			}
			switch event.Kind {
			case trace.GovernanceActivated:
				isActivated = true
			case trace.GovernanceRolledBack:
				isActivated = false
			}
		case event.Kind == trace.GovernanceActivated && isActivated && replacementNumber == notReplaced:
			enterStage(noStage, x)
			replacementNumber = event.ProposalNumber
		case event.Kind == trace.GovernanceRolledBack && event.ProposalNumber == replacementNumber:
			enterStage(activeStage, x)
			replacementNumber = notReplaced
		}
	}

	enterStage(noStage, b.mapToTimeAxis(b.endTime))
	return lane, legend
}

func formatGovernanceEventKind(event *trace.GovernanceEvent) string {
	return strings.ReplaceAll(event.Kind, "_", " ")
}
