package orchestrator

import (
	"math"

	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/units"
)

// buildSiteRows returns the rows of the sites table of s, or nil if its network has no sites.
func buildSiteRows(s *scenario.Scenario) ([]*trace.NodeSite, error) {
	assignment, err := s.Network.LocateNodes(s.Graph, s.Seed)
	if err != nil {
		return nil, err
	}
	var rows []*trace.NodeSite
	for node, siteIndex := range assignment.IndexByNode {
		site := assignment.Sites[siteIndex]
		latitude, longitude := ComputeSiteDegrees(site)
		rows = append(rows, &trace.NodeSite{Node: units.Node(node), Site: site.Name, Latitude: latitude, Longitude: longitude})
	}
	return rows, nil
}

// ComputeSiteDegrees returns the latitude of site and its longitude from -180 to 180, or nil and nil if it has no coordinates.
// They are rounded to six decimals, which restores the values in the site's file.
func ComputeSiteDegrees(site topologies.Site) (latitude, longitude *float64) {
	if site.Coordinates == nil {
		return nil, nil
	}
	x, y, z := site.Coordinates[0], site.Coordinates[1], site.Coordinates[2]
	return new(roundToDegrees(math.Atan2(z, math.Hypot(x, y)))), new(roundToDegrees(math.Atan2(y, x)))
}

// roundToDegrees converts radians to degrees with six decimals. It never returns a negative zero.
func roundToDegrees(radians float64) float64 {
	const microdegreesPerDegree = 1e6
	microdegrees := int64(math.Round(radians * (180 * microdegreesPerDegree / math.Pi)))
	return float64(microdegrees) / microdegreesPerDegree
}
