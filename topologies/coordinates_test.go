package topologies

import (
	"math"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
)

// computeHaversineKm is the reference implementation of the great-circle distance. Its arguments are in degrees.
func computeHaversineKm(latitudeA, longitudeA, latitudeB, longitudeB float64) float64 {
	const radiansPerDegree = math.Pi / 180
	computeHaversine := func(degrees float64) float64 { return math.Pow(math.Sin(degrees*radiansPerDegree/2), 2) }

	cosineProduct := math.Cos(latitudeA*radiansPerDegree) * math.Cos(latitudeB*radiansPerDegree)
	haversine := computeHaversine(latitudeB-latitudeA) + cosineProduct*computeHaversine(longitudeB-longitudeA)
	return 2 * 6371 * math.Asin(math.Sqrt(haversine))
}

func TestComputeDistanceKmMatchesHaversineFormula(t *testing.T) {
	random := keyed.New(1, "places").Stream()
	for range 1000 {
		latitudeA := random.Between(-90, 90)
		longitudeA := random.Between(-180, 180)
		latitudeB := random.Between(-90, 90)
		longitudeB := random.Between(-180, 180)

		actual := NewCoordinates(latitudeA, longitudeA).ComputeDistanceKm(NewCoordinates(latitudeB, longitudeB))
		expected := computeHaversineKm(latitudeA, longitudeA, latitudeB, longitudeB)
		if math.Abs(actual-expected) > 0.001 {
			t.Fatalf("distance from (%f, %f) to (%f, %f) = %f km, expected %f",
				latitudeA, longitudeA, latitudeB, longitudeB, actual, expected)
		}
	}
}

func TestResolveCoordinatesInterpolatesBetweenNeighbors(t *testing.T) {
	m, err := parseMapText(`graph [ node [ id 0 lat 0 lon 170 ] node [ id 1 ] node [ id 2 ] node [ id 3 lat 0 lon -160 ]
		edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] ]`)
	if err != nil {
		t.Fatal(err)
	}

	coordinates, estimatedSites := m.ResolveCoordinates()
	if len(estimatedSites) != 2 {
		t.Errorf("estimated sites = %v, expected 2 sites", estimatedSites)
	}
	for site, expected := range map[int]Coordinates{1: NewCoordinates(0, 180), 2: NewCoordinates(0, -170)} {
		if actual := coordinates[site]; actual.ComputeDistanceKm(expected) > 1 {
			t.Errorf("site %d: coordinates = %v, expected within 1 km of %v", site, actual, expected)
		}
	}
}

func TestInvalidCoordinatesErrorNamesLikelyCause(t *testing.T) {
	for _, testCase := range []errorCase{
		{text: "graph [ node [ id 0 lat 151.2 lon -33.9 ] ]", expectedError: "swapped"},
		{text: `graph [ node [ id 0 lat "48,85" lon "2,35" ] ]`, expectedError: "with a decimal point"},
	} {
		assertErrorContains(t, testCase.text, requireMap(t, testCase.text).CoordinatesError, testCase.expectedError)
	}
}
