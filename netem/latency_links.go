package netem

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

func init() {
	config.Register("links",
		"Delays come from the links of a map: each link's latency, or else its length. "+
			"The map is the topology's own, or a separate one to whose sites the nodes are assigned.",
		func() Latency { return &LinksLatency{DistanceModel: newDefaultDistanceModel()} })
}

// LinksLatency takes delays from the links of a map. Two nodes that the map does not connect directly,
// such as two validators, use its shortest path.
type LinksLatency struct {
	Map           string      `yaml:"map,omitempty" enum:"world,europe,usa" help:"A bundled map to whose sites the nodes are assigned, independently of the topology."`
	Path          config.Path `yaml:"path" help:"A graph file to use instead of a bundled map. Nodes are assigned to its sites as hosts are in Shadow."`
	IsRoundTrip   *bool       `yaml:"round_trip" help:"true if the file's delays are round-trip times, which are halved. Required if the file names them rtt or ping; otherwise false."`
	DelayUnit     `yaml:",inline"`
	Placement     `yaml:",inline"`
	DistanceModel `yaml:",inline"`
	Geography     `yaml:",inline"`
}

// Check implements [config.Checker].
func (c *LinksLatency) Check() error {
	switch {
	case c.Map != "" && c.Path != "":
		return config.Errorf("map", "and path both specify a map; remove one")
	case c.Map == "" && c.Path == "" && (c.Sites != nil || c.LocalDelay != 0):
		return errors.New("sites and local do nothing without a map or a path, because each node of a topology file is its own site")
	}
	return nil
}

// Delays implements [Latency].
func (c *LinksLatency) Delays(graph *topologies.Graph, seed int64) (Delays, error) {
	siteMap, err := c.loadMap(graph)
	if err != nil {
		return Delays{}, err
	}
	siteIndexByNode, err := c.locateNodes(graph, siteMap, seed)
	if err != nil {
		return Delays{}, err
	}
	isReachable := siteMap.FindReachableSites(siteIndexByNode[0])
	for _, site := range siteIndexByNode {
		if !isReachable[site] {
			return Delays{}, config.Errorf("path", "%s is not connected: no path joins %.40q to %.40q; exclude one with the key sites",
				siteMap.Source, siteMap.Sites[siteIndexByNode[0]].Name, siteMap.Sites[site].Name)
		}
	}
	routes, err := c.buildRoutingTable(siteMap, isReachable)
	if err != nil {
		return Delays{}, err
	}

	// The links of the topology are the gossip links, and those of a complete graph are end-to-end measurements.
	// Either keeps its own delay even if a path through other sites is faster.
	prefersDirectLinks := siteMap == graph.Map || routes.isComplete()
	computeBaseDelay := func(from, to units.Node) (units.Time, error) {
		sites := sitePair{from: siteIndexByNode[from], to: siteIndexByNode[to]}
		linkDelay := routes.linkDelays[sites]
		switch {
		case sites.from == sites.to:
			return cmp.Or(linkDelay, c.resolveLocalDelay()), nil
		case prefersDirectLinks && linkDelay > 0:
			return linkDelay, nil
		}
		return routes.findShortestDelay(sites.from, sites.to), nil
	}
	return Delays{Base: computeBaseDelay, Factor: newLognormalQuantileFunc(c.JitterSigma), Map: siteMap}, nil
}

// locateNodes returns, for each node of graph, the index of its site in siteMap.
func (c *LinksLatency) locateNodes(graph *topologies.Graph, siteMap *topologies.Map, seed int64) ([]int, error) {
	if siteMap == graph.Map {
		return locateNodesInOwnMap(graph).IndexByNode, nil
	}
	if len(siteMap.Sites) > topologies.MaxSites {
		return nil, config.Errorf("path", "has %d sites (maximum %d for a map that nodes are assigned to); use the file as the topology",
			len(siteMap.Sites), topologies.MaxSites)
	}
	return c.assignSites(graph.Nodes, siteMap.Sites, seed)
}

// loadMap returns the map that Map or Path specifies, or else graph's own map.
func (c *LinksLatency) loadMap(graph *topologies.Graph) (*topologies.Map, error) {
	switch {
	case c.Map != "":
		return topologies.LoadBundledMap(c.Map)
	case c.Path != "":
		return topologies.ReadMap(string(c.Path))
	case graph.Map == nil:
		return nil, errors.New("has no links to take delays from; use a topology of kind file or map, or set map or path, as in map: world")
	}
	return graph.Map, nil
}

// buildRoutingTable returns the one-way delays of the links between those sites of siteMap for which isReachable is true.
// A link without a positive latency gets the delay of its length.
func (c *LinksLatency) buildRoutingTable(siteMap *topologies.Map, isReachable []bool) (*routingTable, error) {
	linkDelays, err := c.parseOneWayDelays(siteMap)
	if err != nil {
		return nil, err
	}
	// Missing or invalid coordinates are an error only if some link needs them.
	coordinates, coordinatesErr := c.resolveCoordinates(siteMap, isReachable)

	routes := newRoutingTable(len(siteMap.Sites))
	for i, link := range siteMap.Links {
		delay := linkDelays[i]
		switch {
		case !isReachable[link.A], delay == 0 && link.A == link.B:
			continue
		case delay > 0:
		case coordinatesErr != nil:
			return nil, coordinatesErr
		case coordinates == nil:
			return nil, newMissingDelayError(siteMap, link)
		default:
			delay = c.computeDelay(coordinates[link.A], coordinates[link.B])
		}

		routes.addLink(link.A, link.B, delay)
		if !link.IsDirected {
			routes.addLink(link.B, link.A, delay)
		}
	}
	routes.addMissingDirections()
	return routes, nil
}

// parseOneWayDelays returns the one-way delay that siteMap specifies for each of its links, or 0.
func (c *LinksLatency) parseOneWayDelays(siteMap *topologies.Map) ([]units.Time, error) {
	delays, err := siteMap.ParseDelays(c.Unit)
	switch {
	case err != nil:
		return nil, err
	case c.IsRoundTrip == nil && siteMap.RoundTripLine > 0:
		return nil, config.Errorf("round_trip", "is required, because the delay on line %d of %s is named as a round-trip time; "+
			"set true to halve the delays", siteMap.RoundTripLine, siteMap.Source)
	case c.IsRoundTrip != nil && *c.IsRoundTrip && siteMap.TwoDelaysLine > 0:
		return nil, config.Errorf("round_trip", "would halve the one-way delay that line %d of %s has beside its round-trip time; "+
			"remove the key", siteMap.TwoDelaysLine, siteMap.Source)
	case c.IsRoundTrip != nil && *c.IsRoundTrip:
		for i := range delays {
			delays[i] = halveRoundTrip(delays[i])
		}
	}
	return delays, nil
}

// newMissingDelayError returns the error for a link that has neither a delay nor a length.
func newMissingDelayError(siteMap *topologies.Map, link topologies.Link) error {
	remedy := "add either"
	if name := siteMap.Properties.Weight; name != "" && !siteMap.HasDelays {
		remedy = fmt.Sprintf("if %.40q is the delay, name it latency in the file", name)
	}
	return fmt.Errorf("%s: line %d: the link from %.40q to %.40q has no latency above zero, and its endpoints have no coordinates; "+
		"%s, or choose another latency kind", siteMap.Source, link.Line, siteMap.Sites[link.A].Name, siteMap.Sites[link.B].Name, remedy)
}
