package netem

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/units"
)

// fromFileText is the text of a NodeRates that takes the values of the network's file.
const fromFileText = "file"

// NodeRates is the value of network.uplink or network.downlink: one rate, the rates in a file, or classes of nodes.
// The zero value is unlimited.
type NodeRates struct {
	Rate       units.BitRate
	IsFromFile bool
	Classes    []RateClass
}

// RateClass is a group of nodes with one rate.
type RateClass struct {
	Rate  units.BitRate   `yaml:"rate" required:"true" help:"The rate of each node of the class."`
	Nodes units.Selection `yaml:"nodes,omitempty" help:"The nodes of the class, or the number of them to draw. A class without nodes or share has the remaining nodes."`
	Share units.Share     `yaml:"share,omitempty" above:"0" help:"The share of all nodes to draw for the class."`
}

// Check implements [config.Checker].
func (c *RateClass) Check() error {
	if c.Share > 0 && !c.Nodes.IsEmpty() {
		return config.Errorf("share", "cannot be combined with nodes; remove one of them")
	}
	return nil
}

// String implements [config.Scalar].
func (r NodeRates) String() string {
	if r.IsFromFile {
		return fromFileText
	}
	return r.Rate.String()
}

// Set implements [config.Scalar].
func (r *NodeRates) Set(text string) error {
	*r = NodeRates{IsFromFile: strings.EqualFold(text, fromFileText)}
	if r.IsFromFile {
		return nil
	}
	return r.Rate.Set(text)
}

// Type implements [config.Scalar].
func (NodeRates) Type() string { return "rate or file" }

// GetList implements [config.ScalarOrList].
func (r *NodeRates) GetList() any { return &r.Classes }

// IsLimited reports whether the key limits the rate of any node.
func (r *NodeRates) IsLimited() bool {
	return r.Rate > 0 || r.IsFromFile || slices.ContainsFunc(r.Classes, func(class RateClass) bool { return class.Rate > 0 })
}

// assignRates returns the rate of each of nodeCount nodes, or nil if all are unlimited. readFileRates returns those of the file.
func (r *NodeRates) assignRates(nodeCount int, seed int64, readFileRates func() ([]units.BitRate, error)) ([]units.BitRate, error) {
	switch {
	case !r.IsLimited():
		return nil, nil
	case r.IsFromFile:
		return readFileRates()
	case len(r.Classes) > 0:
		return assignClassRates(r.Classes, nodeCount, seed)
	}
	return slices.Repeat([]units.BitRate{r.Rate}, nodeCount), nil
}

// assignClassRates returns the rate of each node. The classes draw in order from one permutation of the nodes that they do not name,
// so lists with the same shares give the same nodes the first uplink and the first downlink.
func assignClassRates(classes []RateClass, nodeCount int, seed int64) ([]units.BitRate, error) {
	rates := make([]units.BitRate, nodeCount)
	isNamed := make([]bool, nodeCount)
	for i, class := range classes {
		for _, node := range class.Nodes.Nodes {
			if int(node) >= nodeCount {
				return nil, config.Errorf(fmt.Sprint(i, ".nodes"), "%s is not one of the %d nodes", node, nodeCount)
			}
			if isNamed[node] {
				return nil, config.Errorf(fmt.Sprint(i, ".nodes"), "%s is already in an earlier class", node)
			}
			rates[node], isNamed[node] = class.Rate, true
		}
	}

	unassigned := units.ListFirstNodes(nodeCount)
	keyed.Shuffle(keyed.New(seed, "rate classes").Stream(), unassigned)
	unassigned = slices.DeleteFunc(unassigned, func(node units.Node) bool { return isNamed[node] })

	// Rounding the cumulative share makes shares that add up to 100% cover every node.
	var cumulativeShare float64
	countByShare := func() int { return int(math.Round(cumulativeShare * float64(nodeCount))) }
	remainderIndex := -1
	for i, class := range classes {
		previousCount := countByShare()
		cumulativeShare += float64(class.Share)
		count := class.Nodes.Count + countByShare() - previousCount

		isRemainder := class.Nodes.IsEmpty() && class.Share == 0
		switch {
		case len(class.Nodes.Nodes) > 0:
			continue
		case isRemainder && remainderIndex >= 0:
			return nil, config.Errorf(fmt.Sprint(i), "needs nodes or share, because class %d already has the remaining nodes", remainderIndex)
		case isRemainder:
			remainderIndex = i
		case count > len(unassigned):
			return nil, config.Errorf(fmt.Sprint(i), "needs %d nodes, but the other classes leave %d", count, len(unassigned))
		}
		for _, node := range unassigned[:count] {
			rates[node] = class.Rate
		}
		unassigned = unassigned[count:]
	}

	if len(unassigned) > 0 && remainderIndex < 0 {
		return nil, fmt.Errorf("has no class for %d of the %d nodes; add one without nodes or share", len(unassigned), nodeCount)
	}
	for _, node := range unassigned {
		rates[node] = classes[remainderIndex].Rate
	}
	return rates, nil
}

// errNoFileRates is the error of the value file for a network without sites.
var errNoFileRates = errors.New("is file, but neither the topology nor the latency comes from a graph or matrix file")

func getSiteUplink(site topologies.Site) string   { return site.Uplink }
func getSiteDownlink(site topologies.Site) string { return site.Downlink }

// assignNodeRates sets the uplink and the downlink of each node of graph.
func (l *Layout) assignNodeRates(c *Config, graph *topologies.Graph) (err error) {
	newFileReader := func(getRate func(topologies.Site) string) func() ([]units.BitRate, error) {
		return func() ([]units.BitRate, error) { return c.readSiteRates(graph, l.seed, getRate) }
	}

	l.uplinks, err = c.Uplink.assignRates(graph.Nodes, l.seed, newFileReader(getSiteUplink))
	if err != nil {
		return config.WrapKeyError("uplink", err)
	}
	l.downlinks, err = c.Downlink.assignRates(graph.Nodes, l.seed, newFileReader(getSiteDownlink))
	return config.WrapKeyError("downlink", err)
}

// readSiteRates returns the rate of each node's site.
func (c *Config) readSiteRates(graph *topologies.Graph, seed int64, getRate func(topologies.Site) string) ([]units.BitRate, error) {
	assignment, err := c.LocateNodes(graph, seed)
	if err != nil {
		return nil, err
	}
	if assignment.Sites == nil {
		return nil, errNoFileRates
	}

	rates := make([]units.BitRate, graph.Nodes)
	for node, siteIndex := range assignment.IndexByNode {
		site := assignment.Sites[siteIndex]
		if getRate(site) == "" {
			return nil, fmt.Errorf("is file, but the file has no such rate for the site %.60q; add it, or give a rate here", site.Name)
		}
		if err := rates[node].Set(getRate(site)); err != nil {
			return nil, fmt.Errorf("is file, but for the site %.60q, %w", site.Name, err)
		}
	}
	return rates, nil
}
