package topologies

import (
	"math"

	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/internal/portable"
	"github.com/wavetank/wavetank/units"
)

const (
	earthRadiusKm  = 6371.0
	degreesPerTurn = 360
)

// Coordinates is a point on the globe, as the unit vector (x, y, z) from its center. The z axis points to the North Pole.
type Coordinates [3]float64

// NewCoordinates returns the point at a latitude (north is positive) and a longitude (east is positive).
func NewCoordinates(latitudeDegrees, longitudeDegrees float64) Coordinates {
	z := portable.SinTurns(latitudeDegrees / degreesPerTurn)
	return newUnitVector(z, longitudeDegrees/degreesPerTurn)
}

// SampleCoordinates draws a point from the uniform distribution over the globe. The same key gives the same point.
func SampleCoordinates(key keyed.Key) Coordinates {
	z := float64(2*key.Float(0)) - 1
	return newUnitVector(z, key.Float(1))
}

// newUnitVector returns the unit vector with the given z component and longitude. One turn is 360 degrees.
func newUnitVector(z, longitudeTurns float64) Coordinates {
	radius := math.Sqrt(max(1-float64(z*z), 0))
	cosine := portable.SinTurns(longitudeTurns + 0.25)
	sine := portable.SinTurns(longitudeTurns)
	return Coordinates{radius * cosine, radius * sine, z}
}

// computeNorm returns the Euclidean length of the vector.
func (c Coordinates) computeNorm() float64 {
	return math.Sqrt(float64(c[0]*c[0]) + float64(c[1]*c[1]) + float64(c[2]*c[2]))
}

// ComputeDistanceKm returns the great-circle distance from c to other.
func (c Coordinates) ComputeDistanceKm(other Coordinates) float64 {
	// The arc is 2*asin(chord/2), but math.Asin gives different bits on different processors. Halving the arc needs only
	// square roots, and leaves a chord so short that two terms of the arcsine series are accurate to one meter.
	const halvingCount = 6

	difference := Coordinates{c[0] - other[0], c[1] - other[1], c[2] - other[2]}
	chord := min(difference.computeNorm(), 2)
	for range halvingCount {
		chord /= math.Sqrt(2 + math.Sqrt(4-float64(chord*chord)))
	}

	arc := chord + chord*chord*chord/24
	return float64(earthRadiusKm * (1 << halvingCount) * arc)
}

// ResolveCoordinates returns the coordinates of each site, and the sites for which the file has none. It estimates each of
// those as the centroid of its neighbors. If no site has coordinates, then coordinates is nil.
func (m *Map) ResolveCoordinates() (coordinates []Coordinates, estimatedSites []units.Node) {
	coordinates = make([]Coordinates, len(m.Sites))
	for i, site := range m.Sites {
		if site.Coordinates != nil {
			coordinates[i] = *site.Coordinates
		} else {
			estimatedSites = append(estimatedSites, units.Node(i))
		}
	}

	if len(estimatedSites) == len(m.Sites) {
		return nil, estimatedSites
	}
	if len(estimatedSites) > 0 {
		m.estimateMissingCoordinates(coordinates)
	}
	return coordinates, estimatedSites
}

// estimateMissingCoordinates repeatedly sets the element of coordinates for each unlocated site to the centroid of its neighbors.
// A site without an estimate is the zero vector, which adds nothing to a centroid, so the sites nearest to a located site are first.
func (m *Map) estimateMissingCoordinates(coordinates []Coordinates) {
	const iterationCount = 100

	adjacencyLists := m.buildGraph().BuildAdjacencyLists()
	unlocatedSites := m.listUnlocatedSites(adjacencyLists)
	for range iterationCount {
		for _, site := range unlocatedSites {
			var sum Coordinates
			for _, neighbor := range adjacencyLists[site] {
				vector := coordinates[neighbor]
				sum = Coordinates{sum[0] + vector[0], sum[1] + vector[1], sum[2] + vector[2]}
			}
			if norm := sum.computeNorm(); norm > 0 {
				coordinates[site] = Coordinates{sum[0] / norm, sum[1] / norm, sum[2] / norm}
			}
		}
	}
}

// listUnlocatedSites returns the sites without coordinates, in ascending order of hop count from a site with coordinates.
func (m *Map) listUnlocatedSites(adjacencyLists [][]units.Node) []units.Node {
	var locatedSites []units.Node
	for i, site := range m.Sites {
		if site.Coordinates != nil {
			locatedSites = append(locatedSites, units.Node(i))
		}
	}

	allSites := traverseBreadthFirst(locatedSites, adjacencyLists, make([]bool, len(m.Sites)))
	return allSites[len(locatedSites):]
}
