package topologies

import (
	"embed"

	"github.com/wavetank/wavetank/config"
)

func init() {
	Register("file", "A graph in GML, GraphML or an edge list. It sets the number of nodes.",
		func() Config { return &File{} })
	Register("map", "A bundled network, with a node in each of its cities. It sets the number of nodes.",
		func() Config { return &Bundled{Name: "world"} })
}

// File is the topology kind that reads its graph from a user's file.
type File struct {
	Path config.Path `yaml:"path" required:"true" help:"The graph file. Nodes are numbered in file order, or by id in an edge list of numeric ids."`
}

// Graph implements [Config].
func (c *File) Graph(int, int64) (*Graph, error) {
	m, err := ReadMap(string(c.Path))
	if err != nil {
		return nil, config.WrapKeyError("path", err)
	}
	graph := m.buildGraph()
	if unreachable := graph.FindUnreachableNodes(); len(unreachable) > 0 {
		return nil, config.Errorf("path", "%s: is not connected: no path joins %s to the other nodes", m.Source, m.FormatSites(unreachable))
	}
	return graph, nil
}

// Bundled is the topology kind that takes its graph from a map embedded in the binary.
type Bundled struct {
	Name string `yaml:"name" enum:"world,europe,usa" help:"The name of the bundled map."`
}

// Graph implements [Config].
func (c *Bundled) Graph(int, int64) (*Graph, error) {
	m, err := LoadBundledMap(c.Name)
	if err != nil {
		return nil, err
	}
	return m.buildGraph(), nil
}

//go:embed maps/*.gml
var bundledMapFiles embed.FS

// LoadBundledMap parses the embedded map with the given name: world, europe or usa.
func LoadBundledMap(name string) (*Map, error) {
	text, err := bundledMapFiles.ReadFile("maps/" + name + ".gml")
	if err != nil {
		return nil, err
	}
	return ParseMap("the "+name+" map", string(text))
}
