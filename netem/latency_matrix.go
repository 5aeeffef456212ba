package netem

import (
	"cmp"
	"errors"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

func init() {
	config.Register("matrix", "Nodes are assigned to the sites of a matrix of measured delays.", func() Latency { return &MatrixLatency{} })
}

// MatrixLatency takes delays from a file of measurements between pairs of sites.
type MatrixLatency struct {
	Path        config.Path `yaml:"path" required:"true" help:"A square matrix of delays, from the site of each row to the site of each column."`
	IsRoundTrip bool        `yaml:"round_trip" required:"true" help:"true if the matrix contains round-trip times, as ping reports them, which are halved; false if it contains one-way delays."`
	DelayUnit   `yaml:",inline"`
	Placement   `yaml:",inline"`
	Geography   `yaml:",inline"`
}

// Delays implements [Latency].
func (c *MatrixLatency) Delays(graph *topologies.Graph, seed int64) (Delays, error) {
	matrix, err := topologies.ReadMatrix(string(c.Path))
	if err != nil {
		return Delays{}, config.WrapKeyError("path", err)
	}
	siteIndexByNode, err := c.assignSites(graph.Nodes, matrix.Sites, seed)
	if matrix.UnmatchedError != nil && (err != nil || len(c.Sites) == 0) {
		return Delays{}, errors.Join(err, config.WrapKeyError("path", matrix.UnmatchedError))
	}
	if err != nil {
		return Delays{}, err
	}
	siteDelays, err := c.computeSiteDelays(matrix, siteIndexByNode)
	if err != nil {
		return Delays{}, err
	}

	return Delays{
		Base: func(from, to units.Node) (units.Time, error) {
			return siteDelays[siteIndexByNode[from]][siteIndexByNode[to]], nil
		},
		Factor: newLognormalQuantileFunc(c.JitterSigma),
		matrix: matrix,
	}, nil
}

// computeSiteDelays returns the one-way delays between the sites that have a node, by source and then destination.
// It includes the pairs that no link connects, so that whether a scenario is valid does not depend on the graph's seed.
func (c *MatrixLatency) computeSiteDelays(matrix *topologies.Matrix, siteIndexByNode []int) ([][]units.Time, error) {
	occupiedSites := slices.Compact(slices.Sorted(slices.Values(siteIndexByNode)))
	measuredDelays, err := matrix.ParseDelays(c.Unit)
	if err != nil {
		return nil, err
	}
	measurements := newMeasurementTable(measuredDelays)

	siteDelays := make([][]units.Time, len(matrix.Sites))
	for _, from := range occupiedSites {
		siteDelays[from] = make([]units.Time, len(matrix.Sites))
		for _, to := range occupiedSites {
			delay, err := c.computeOneWayDelay(measurements, from, to)
			if err != nil {
				return nil, config.Errorf("path", "%s has no delay between %.60q and %.60q (a zero counts as missing); %w",
					matrix.Source, matrix.Sites[from].Name, matrix.Sites[to].Name, err)
			}
			siteDelays[from][to] = delay
		}
	}
	return siteDelays, nil
}

// computeOneWayDelay returns the delay between two sites. If the delay is missing and cannot be
// estimated, the error gives the remedy or the reason, and the caller adds the sites' names.
func (c *MatrixLatency) computeOneWayDelay(measurements measurementTable, from, to int) (units.Time, error) {
	delay := measurements.delaysByDestination[to][from]
	if delay == units.Never {
		if from == to {
			return c.resolveLocalDelay(), nil
		}
		if !c.EstimateMissing {
			return 0, errors.New("add the value, exclude one of the two with the key sites, " +
				"or set estimate: true to route through a third site")
		}
		delay = measurements.findMinTwoHopDelay(from, to)
		if delay == units.Never {
			return 0, errors.New("no third site has a delay to both")
		}
	}

	if c.IsRoundTrip {
		return halveRoundTrip(delay), nil
	}
	return delay, nil
}

// measurementTable is a delay matrix in which a missing direction has the value of the opposite direction.
// Its layout lets findMinTwoHopDelay read both hops sequentially.
type measurementTable struct {
	// delaysByDestination is indexed by destination and then source. It is units.Never where neither direction was measured.
	delaysByDestination [][]units.Time
	hopsBySource        [][]hop
}

func newMeasurementTable(measuredDelays [][]units.Time) measurementTable {
	siteCount := len(measuredDelays)
	table := measurementTable{
		delaysByDestination: make([][]units.Time, siteCount),
		hopsBySource:        make([][]hop, siteCount),
	}
	for to := range siteCount {
		table.delaysByDestination[to] = make([]units.Time, siteCount)
		for from := range siteCount {
			delay := cmp.Or(measuredDelays[from][to], measuredDelays[to][from], units.Never)
			table.delaysByDestination[to][from] = delay
			if delay < units.Never {
				table.hopsBySource[from] = append(table.hopsBySource[from], hop{destination: to, delay: delay})
			}
		}
	}
	return table
}

// findMinTwoHopDelay returns the lowest delay between two sites through one intermediate site, or units.Never if there is no such route.
func (t measurementTable) findMinTwoHopDelay(from, to int) units.Time {
	secondHopDelays := t.delaysByDestination[to]
	minDelay := units.Never
	for _, firstHop := range t.hopsBySource[from] {
		minDelay = min(minDelay, firstHop.delay+secondHopDelays[firstHop.destination])
	}
	return minDelay
}
