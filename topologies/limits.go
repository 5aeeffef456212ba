package topologies

import (
	"fmt"

	"github.com/wavetank/wavetank/units"
)

// MaxEdges is the maximum edge count of a graph. A complete graph of 2,000 nodes is within it.
const MaxEdges = 2_000_000

// MaxSites is the maximum number of sites that nodes can be distributed over. It is small because each pair of sites has a delay.
const MaxSites = 2000

// These limits bound the memory and the time that an input file can consume.
const (
	// maxFileBytes applies to graph files and matrices. An edge list with MaxEdges edges is within it.
	maxFileBytes = 64_000_000
	// maxNestingDepth applies to GML lists and XML elements.
	maxNestingDepth = 100
	// maxAttributeCount applies to GraphML keys, to the attributes of an XML element and to the entries of a NetworkX dictionary.
	maxAttributeCount = 1000
	// maxXMLTokenMiB applies to one XML tag or text. It is large because yEd embeds images.
	maxXMLTokenMiB = 8
	// maxTitleRows is the number of rows at the start of a file that may contain a title or a header.
	maxTitleRows = 20
	// maxMetadataColumns is the number of matrix columns that may contain other data about a site than delays.
	maxMetadataColumns = 20
	// maxPrefixBytes is the length of the file prefix that is searched for the signature of a format.
	maxPrefixBytes = 1 << 16
)

var (
	errTooManyNodes = fmt.Errorf("there are more nodes than the limit of %d", units.MaxNodes)
	errTooManyEdges = fmt.Errorf("there are more edges than the limit of %d", MaxEdges)
	errTooManySites = fmt.Errorf("has more sites than the limit of %d; use the latency kind links for a list of pairs", MaxSites)
	errTooComplex   = fmt.Errorf("the file nests deeper than the limit of %d, or declares more than %d attributes",
		maxNestingDepth, maxAttributeCount)
)

// CheckEdgeCount returns an error if edgeCount exceeds [MaxEdges]. Generators call it before they allocate the edges.
func CheckEdgeCount(edgeCount int) error {
	if edgeCount > MaxEdges {
		return fmt.Errorf("the graph would have %d edges, which exceeds the limit of %d; use fewer nodes or a sparser topology kind",
			edgeCount, MaxEdges)
	}
	return nil
}
