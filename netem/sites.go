package netem

import "github.com/wavetank/wavetank/topologies"

// SiteAssignment locates the nodes of a network at the sites of a map or a matrix. The zero value is that of a network without sites.
type SiteAssignment struct {
	// Sites includes the sites that have no node.
	Sites []topologies.Site
	// IndexByNode has, for each node, the index of its site in Sites.
	IndexByNode []int
}

// siteLatency is a [Latency] that can assign nodes to sites of its own.
type siteLatency interface {
	// loadSites returns the sites of the model's own map or matrix, or nil if it has none.
	loadSites() ([]topologies.Site, error)
	assignSites(nodeCount int, sites []topologies.Site, seed int64) (siteIndexByNode []int, err error)
}

// LocateNodes returns the site of each node of graph: the one that the latency model assigns or, if that has no sites of its own,
// the node's site in graph's map. It reads the latency model's file.
func (c Config) LocateNodes(graph *topologies.Graph, seed int64) (SiteAssignment, error) {
	latency, canHaveSites := c.Latency.Value.(siteLatency)
	if !canHaveSites {
		return locateNodesInOwnMap(graph), nil
	}
	sites, err := latency.loadSites()
	if err != nil {
		return SiteAssignment{}, err
	}
	if sites == nil {
		return locateNodesInOwnMap(graph), nil
	}
	indexByNode, err := latency.assignSites(graph.Nodes, sites, seed)
	return SiteAssignment{Sites: sites, IndexByNode: indexByNode}, err
}

// locateNodesInOwnMap assigns node i to site i of graph's map, if it has one.
func locateNodesInOwnMap(graph *topologies.Graph) SiteAssignment {
	if graph.Map == nil {
		return SiteAssignment{}
	}
	indexByNode := make([]int, graph.Nodes)
	for node := range indexByNode {
		indexByNode[node] = node
	}
	return SiteAssignment{Sites: graph.Map.Sites, IndexByNode: indexByNode}
}

func (c *LinksLatency) loadSites() ([]topologies.Site, error) {
	if c.Map == "" && c.Path == "" {
		return nil, nil
	}
	siteMap, err := c.loadMap(nil)
	if err != nil {
		return nil, err
	}
	return siteMap.Sites, nil
}

func (c *MatrixLatency) loadSites() ([]topologies.Site, error) {
	matrix, err := topologies.ReadMatrix(string(c.Path))
	if err != nil {
		return nil, err
	}
	return matrix.Sites, nil
}
