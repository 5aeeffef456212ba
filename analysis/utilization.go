package analysis

import (
	"cmp"
	"slices"

	"github.com/wavetank/wavetank/units"
)

// UtilizationMetrics describes how busy the nodes' resources were over the whole run. A resource that has no limit is nil.
type UtilizationMetrics struct {
	Uplink   *ResourceUtilization `json:"uplink"`
	Downlink *ResourceUtilization `json:"downlink"`
	CPU      *ResourceUtilization `json:"cpu"`
	// ProposerUplink and ProposerLinks are the shares of the time after the warmup in which some proposer's uplink, or its links, were
	// sending confirmed transactions. That can be all the time although each node is mostly idle, since proposers take turns.
	// They are defined only for a workload under pbft.
	ProposerUplink *float64 `json:"proposer_uplink"`
	ProposerLinks  *float64 `json:"proposer_links"`
}

// ResourceUtilization contains shares of the run's duration for which one kind of resource was working.
type ResourceUtilization struct {
	// Mean is over the nodes that used the resource.
	Mean float64 `json:"mean"`
	// Max is that of BusiestNode.
	Max         float64 `json:"max"`
	BusiestNode string  `json:"busiest_node"`
}

// ComputeUtilization returns the utilization of a resource in a run of duration, or nil if no node used it.
func ComputeUtilization(busyTimeByNode []units.Time, duration units.Time) *ResourceUtilization {
	var totalShare float64
	var usedCount, busiestIndex int
	for i, busyTime := range busyTimeByNode {
		if busyTime > 0 {
			totalShare += float64(busyTime) / float64(duration)
			usedCount++
		}
		if busyTime > busyTimeByNode[busiestIndex] {
			busiestIndex = i
		}
	}
	if usedCount == 0 || duration == 0 {
		return nil
	}
	return &ResourceUtilization{
		Mean:        totalShare / float64(usedCount),
		Max:         float64(busyTimeByNode[busiestIndex]) / float64(duration),
		BusiestNode: units.Node(busiestIndex).String(),
	}
}

// ResourceUse is the utilization of one resource, from 0 to 1, with a noun phrase that names it.
type ResourceUse struct {
	Label string
	Share float64
}

// ListUses returns the utilization of each limited resource where it was highest, the busiest first.
func (m *UtilizationMetrics) ListUses() (uses []ResourceUse) {
	addProposer := func(label string, share *float64) {
		if share != nil {
			uses = append(uses, ResourceUse{Label: label, Share: *share})
		}
	}
	addBusiestNode := func(resourceName string, utilization *ResourceUtilization) {
		if utilization != nil {
			uses = append(uses, ResourceUse{Label: resourceName + " of " + utilization.BusiestNode, Share: utilization.Max})
		}
	}
	addProposer("proposer's uplink", m.ProposerUplink)
	addProposer("proposer's links", m.ProposerLinks)
	addBusiestNode("uplink", m.Uplink)
	addBusiestNode("downlink", m.Downlink)
	addBusiestNode("processor", m.CPU)

	slices.SortStableFunc(uses, func(first, second ResourceUse) int { return cmp.Compare(second.Share, first.Share) })
	return uses
}
