package topologies

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
	"github.com/wavetank/wavetank/units"
)

// Map is a network as a file describes it, including self-loops and parallel links. It need not be connected.
type Map struct {
	// Source identifies the file in messages.
	Source     string
	Sites      []Site
	Links      []Link
	Properties LinkProperties
	// HasDelays is true if the file specifies a delay for some node or link.
	HasDelays bool
	// RoundTripLine is the line number of the first link whose delay is named as a round-trip time, or 0.
	RoundTripLine int
	// TwoDelaysLine is the line number of the first link that has both a one-way delay and a round-trip time, or 0.
	TwoDelaysLine int
	// DelayError is non-nil if the file specifies delays that Links lacks. The map is still valid as a topology.
	DelayError error
	// CoordinatesError is non-nil if the file's coordinates are not degrees, in which case no site has Coordinates.
	CoordinatesError error
}

// Site is a location that can host nodes.
type Site struct {
	Name string
	// Coordinates is nil if the file has no latitude or no longitude for the site.
	Coordinates *Coordinates
	// Share is the site's relative number of nodes. If it is 0 for every site, all sites have equal weight.
	Share float64
	// Uplink and Downlink are the rates of each node at the site, as the file writes them, or "".
	Uplink, Downlink string
}

// Link connects two sites of a [Map].
type Link struct {
	// A and B are indexes into Map.Sites.
	A, B int
	// IsDirected is true if the delay is only for the direction from A to B.
	IsDirected bool
	// Line is the number of the line that defines the link.
	Line int
	// delayText is unparsed, since it need not be valid if the map is used only as a topology.
	delayText string
}

// ReadMap reads the graph file at path, which may be compressed with gzip. See [ParseMap] for the formats.
func ReadMap(path string) (*Map, error) {
	text, err := table.ReadText(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	return ParseMap(path, text)
}

// ParseMap parses text as GML, GraphML or an edge list, and detects the format from the content. The lines of text
// must end in line feeds. source identifies the text in errors.
func ParseMap(source, text string) (*Map, error) {
	builder := &mapBuilder{siteMap: Map{Source: source}, attributeByKey: map[string]attribute{}}
	format, err := detectFormat(text)
	if err == nil {
		err = format.parse(text, builder)
	}
	if err == nil {
		err = builder.resolveNodeIDs()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return new(builder.siteMap), nil
}

// ParseDelays returns the delay of each link, or 0 if it has none. unitSymbol is the unit of unitless delays: s, ms, us, or "".
// The error is [ErrMissingUnit] if that unit is needed and is "".
func (m *Map) ParseDelays(unitSymbol string) ([]units.Time, error) {
	if m.DelayError != nil {
		return nil, m.DelayError
	}
	return parseDelays(m.Source, unitSymbol, len(m.Links), func(i int) (string, int) { return m.Links[i].delayText, m.Links[i].Line })
}

// FindReachableSites reports for each site whether a path of links, in either direction, joins it to the site with index root.
func (m *Map) FindReachableSites(root int) (isReachable []bool) {
	isReachable = make([]bool, len(m.Sites))
	traverseBreadthFirst([]units.Node{units.Node(root)}, m.buildGraph().BuildAdjacencyLists(), isReachable)
	return isReachable
}

// buildGraph returns the graph that has a node for each site and an edge for each link, except self-loops and parallel links.
func (m *Map) buildGraph() *Graph {
	builder := newGraphBuilder(len(m.Sites))
	for _, link := range m.Links {
		builder.addEdge(units.Node(link.A), units.Node(link.B))
	}
	builder.graph.Map = m
	return builder.graph
}

// FormatSites formats the numbers and names of the first four sites for a message, followed by the count of the others.
func (m *Map) FormatSites(sites []units.Node) string {
	const maxListedSites = 4

	var labels []string
	for _, site := range sites[:min(len(sites), maxListedSites)] {
		labels = append(labels, fmt.Sprintf("%s (%.40q)", site, m.Sites[site].Name))
	}

	list := strings.Join(labels, ", ")
	if len(sites) > maxListedSites {
		return fmt.Sprintf("%s and %d more", list, len(sites)-maxListedSites)
	}
	return list
}
