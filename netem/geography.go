package netem

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// Geography contains the scenario keys shared by the latency models whose delays depend on the nodes' locations.
type Geography struct {
	JitterSigma     float64 `yaml:"jitter" min:"0" max:"2" help:"Each message's delay is multiplied by a log-normal factor with this sigma."`
	EstimateMissing bool    `yaml:"estimate" help:"Estimate the values that a file lacks instead of rejecting the file: locate a site without coordinates among its neighbors, and route a pair of sites without a measurement through the best third site."`
}

// resolveCoordinates returns the coordinates of each site of siteMap, or nil if no site for which isUsed is true has any.
// It returns an error if only some of those sites have coordinates and EstimateMissing is false.
func (g Geography) resolveCoordinates(siteMap *topologies.Map, isUsed []bool) ([]topologies.Coordinates, error) {
	if siteMap.CoordinatesError != nil {
		return nil, siteMap.CoordinatesError
	}

	coordinates, estimatedSites := siteMap.ResolveCoordinates()
	estimatedSites = slices.DeleteFunc(estimatedSites, func(site units.Node) bool { return !isUsed[site] })
	usedCount := 0
	for _, isSiteUsed := range isUsed {
		if isSiteUsed {
			usedCount++
		}
	}
	switch {
	case len(estimatedSites) == usedCount:
		return nil, nil
	case len(estimatedSites) > 0 && !g.EstimateMissing:
		return nil, fmt.Errorf("%s has no coordinates for %s; add them, or set estimate: true to locate each site among its neighbors",
			siteMap.Source, siteMap.FormatSites(estimatedSites))
	}
	return coordinates, nil
}

// DistanceModel contains the scenario keys that convert a distance to a delay.
type DistanceModel struct {
	BaseDelay      units.Time `yaml:"base" above:"0s" max:"1d" help:"The delay of a link of length zero."`
	DelayPer1000Km units.Time `yaml:"per_1000km" max:"1h" help:"The delay that each 1,000 km of great-circle distance adds. Light in fiber takes 5ms, and cables are longer than the great circle."`
}

func newDefaultDistanceModel() DistanceModel {
	return DistanceModel{BaseDelay: 200 * units.Microsecond, DelayPer1000Km: 7 * units.Millisecond}
}

// computeDelay returns the one-way delay over the great circle between two locations.
func (d DistanceModel) computeDelay(from, to topologies.Coordinates) units.Time {
	return d.BaseDelay + units.Time(from.ComputeDistanceKm(to)*float64(d.DelayPer1000Km)/1000)
}
