package netem

import (
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

func init() {
	config.Register("geometric",
		"Delay increases with the distance between two nodes. Their coordinates come from the topology, "+
			"or else are drawn uniformly over the globe.",
		func() Latency { return &GeometricLatency{DistanceModel: newDefaultDistanceModel()} })
}

// GeometricLatency derives each delay from the great-circle distance, as if every pair of nodes had a direct cable.
type GeometricLatency struct {
	DistanceModel `yaml:",inline"`
	Geography     `yaml:",inline"`
}

// Delays implements [Latency].
func (c *GeometricLatency) Delays(graph *topologies.Graph, seed int64) (Delays, error) {
	coordinates, err := c.locateNodes(graph, seed)
	if err != nil {
		return Delays{}, err
	}
	return Delays{
		Base: func(from, to units.Node) (units.Time, error) {
			return c.computeDelay(coordinates[from], coordinates[to]), nil
		},
		Factor: newLognormalQuantileFunc(c.JitterSigma),
	}, nil
}

// locateNodes returns the coordinates of each node: those in graph's map, or random ones if graph has no map.
func (c *GeometricLatency) locateNodes(graph *topologies.Graph, seed int64) ([]topologies.Coordinates, error) {
	if graph.Map == nil {
		key := keyed.New(seed, "places")
		coordinates := make([]topologies.Coordinates, graph.Nodes)
		for node := range coordinates {
			coordinates[node] = topologies.SampleCoordinates(key.With(int64(node)))
		}
		return coordinates, nil
	}

	coordinates, err := c.resolveCoordinates(graph.Map, slices.Repeat([]bool{true}, graph.Nodes))
	if err != nil {
		return nil, err
	}
	if coordinates == nil {
		return nil, fmt.Errorf("%s has no node with a latitude and a longitude; add them, or choose another latency kind", graph.Map.Source)
	}
	return coordinates, nil
}
