package topologies

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/wavetank/wavetank/units"
)

// mapBuilder builds a [Map] from the nodes and edges that the GML, GraphML and edge list parsers find, in any order.
type mapBuilder struct {
	siteMap Map
	nodes   []parsedNode
	edges   []parsedEdge
	// graphAttributes has the defaults for the direction of an edge and for the unit of its delay.
	graphAttributes attributeSet
	// oneWayLine is the line number of the first edge with a one-way delay, or 0.
	oneWayLine int
	// attributeByKey is the cache of classifyKey.
	attributeByKey map[string]attribute
}

// parsedNode is a site with its ID in the file.
type parsedNode struct {
	site Site
	id   string
	line int
}

// parsedEdge is an edge whose node IDs are not yet resolved. delayText and directedText are "" if the edge has no such attribute.
type parsedEdge struct {
	sourceID, targetID      string
	delayText, directedText string
	line                    int
}

// classifyKey is classifyAttribute with a cache of at most maxAttributeCount entries.
func (b *mapBuilder) classifyKey(key string) attribute {
	result, isCached := b.attributeByKey[key]
	if !isCached {
		result = classifyAttribute(key)
	}
	if !isCached && len(b.attributeByKey) < maxAttributeCount {
		b.attributeByKey[key] = result
	}
	return result
}

// addNode adds a site, whose name defaults to id.
func (b *mapBuilder) addNode(id string, attributes *attributeSet, line int) error {
	if len(b.nodes) == units.MaxNodes {
		return errTooManyNodes
	}
	if id == "" {
		return fmt.Errorf("line %d: a node has no id", line)
	}
	if attributes.hasDelay() {
		b.recordDelayError(line, "the delay of a node is not read; add it to the delays of the node's links")
	}

	coordinates, err := parseCoordinates(attributes[roleLatitude], attributes[roleLongitude])
	if err != nil && b.siteMap.CoordinatesError == nil {
		b.siteMap.CoordinatesError = fmt.Errorf("%s: line %d: %w", b.siteMap.Source, line, err)
	}
	share, err := parseShare(cmp.Or(attributes[roleShare], "0"), line)
	site := Site{Name: cmp.Or(attributes[roleLabel], attributes[roleName], id), Coordinates: coordinates, Share: share}
	attributes.moveRatesTo(&site)
	b.siteMap.Properties.merge(attributes)
	b.nodes = append(b.nodes, parsedNode{site: site, id: id, line: line})
	return err
}

// addEdge adds a link. Its delay is the one-way delay among attributes, or else the round-trip time.
func (b *mapBuilder) addEdge(sourceID, targetID string, attributes *attributeSet, line int) error {
	if len(b.edges) == MaxEdges {
		return errTooManyEdges
	}
	m := &b.siteMap
	m.Properties.merge(attributes)
	m.Properties.Weight = cmp.Or(m.Properties.Weight, attributes[roleWeight])
	m.HasDelays = m.HasDelays || attributes.hasDelay()

	delayText := cmp.Or(attributes[roleLatency], attributes[roleDelay])
	switch {
	case isPositiveQuantity(delayText):
		b.oneWayLine = cmp.Or(b.oneWayLine, line)
		if isPositiveQuantity(attributes[roleRoundTrip]) {
			m.TwoDelaysLine = cmp.Or(m.TwoDelaysLine, line)
		}
	case isPositiveQuantity(attributes[roleRoundTrip]):
		delayText = attributes[roleRoundTrip]
		m.RoundTripLine = cmp.Or(m.RoundTripLine, line)
	case attributes[roleUnreadDelay] != "":
		b.recordDelayError(line, "%.40q is not read as a link's delay; name it latency or rtt", attributes[roleUnreadDelay])
	default:
		delayText = cmp.Or(delayText, attributes[roleRoundTrip])
	}

	delayText = appendUnit(delayText, attributes[roleDelayUnit])
	b.edges = append(b.edges, parsedEdge{sourceID, targetID, delayText, attributes[roleDirected], line})
	return nil
}

// recordDelayError sets Map.DelayError, unless an earlier line has.
func (b *mapBuilder) recordDelayError(line int, format string, args ...any) {
	if m := &b.siteMap; m.DelayError == nil {
		m.HasDelays = true
		m.DelayError = fmt.Errorf("%s: line %d: %s, or choose another latency kind", m.Source, line, fmt.Sprintf(format, args...))
	}
}

// resolveNodeIDs sets the sites and the links of b.siteMap. It rejects a missing, duplicate or unknown ID.
func (b *mapBuilder) resolveNodeIDs() error {
	if len(b.nodes) == 0 {
		return errors.New("contains no nodes; expected GML, GraphML, or an edge list with two nodes on each line")
	}
	if b.oneWayLine > 0 && b.siteMap.RoundTripLine > 0 {
		b.recordDelayError(b.siteMap.RoundTripLine, "has only a round-trip time, but line %d has a one-way delay; use one for all links",
			b.oneWayLine)
	}

	m := &b.siteMap
	siteIndexByID := make(map[string]int, len(b.nodes))
	for i, node := range b.nodes {
		if earlierIndex, isDuplicate := siteIndexByID[node.id]; isDuplicate {
			return fmt.Errorf("line %d: the id %.40q duplicates that of the node on line %d",
				node.line, node.id, b.nodes[earlierIndex].line)
		}
		if m.CoordinatesError != nil {
			node.site.Coordinates = nil // The values that happen to be in range are not degrees either.
		}
		m.Sites = append(m.Sites, node.site)
		siteIndexByID[node.id] = i
	}

	m.Links = make([]Link, len(b.edges))
	for i, edge := range b.edges {
		for _, id := range []string{edge.sourceID, edge.targetID} {
			if _, isKnown := siteIndexByID[id]; !isKnown {
				return fmt.Errorf("line %d: an edge needs a source and a target, and no node has the id %.40q", edge.line, id)
			}
		}
		isDirected, _ := strconv.ParseBool(cmp.Or(edge.directedText, b.graphAttributes[roleDirected]))
		m.Links[i] = Link{A: siteIndexByID[edge.sourceID], B: siteIndexByID[edge.targetID], IsDirected: isDirected, Line: edge.line}
		m.Links[i].delayText = appendUnit(edge.delayText, b.graphAttributes[roleDelayUnit])
	}
	return nil
}

// parseCoordinates returns nil if the latitude or the longitude is "".
func parseCoordinates(latitudeText, longitudeText string) (*Coordinates, error) {
	if latitudeText == "" || longitudeText == "" {
		return nil, nil
	}

	latitude, latitudeErr := strconv.ParseFloat(latitudeText, 64)
	longitude, longitudeErr := strconv.ParseFloat(longitudeText, 64)
	isInRange := math.Abs(latitude) <= 90 && math.Abs(longitude) <= degreesPerTurn
	if latitudeErr != nil || longitudeErr != nil || !isInRange {
		return nil, fmt.Errorf("the latitude %.40q and the longitude %.40q are not degrees within 90 and 360; write them with a decimal "+
			"point and check that they are not swapped, or choose a latency kind that needs no coordinates", latitudeText, longitudeText)
	}
	return new(NewCoordinates(latitude, longitude)), nil
}

// parseShare parses the value of Site.Share as a [units.Ratio].
func parseShare(text string, line int) (float64, error) {
	var share units.Ratio
	if err := share.Set(text); err != nil {
		return 0, fmt.Errorf("line %d: %w", line, err)
	}
	return float64(share), nil
}
