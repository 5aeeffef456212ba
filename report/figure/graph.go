package figure

import (
	"maps"
	"math"
	"slices"
)

// Graph is a node-link diagram with given node positions. It is scaled to fit, and keeps its aspect ratio.
type Graph struct {
	Legend []LegendEntry
	Nodes  []Node
	Edges  []Edge
}

// Node is a vertex of a [Graph], drawn as a dot.
type Node struct {
	// X and Y are the position, in any unit. Y grows upward.
	X, Y           float64
	DiameterPixels float64
	Color          Color
	// IsForeground draws the node on top of the nodes that do not have it set.
	IsForeground bool
}

// Edge is an undirected edge of a [Graph].
type Edge struct {
	// A and B are indices into [Graph.Nodes].
	A, B  int
	Color Color
}

func (g *Graph) drawOn(c *canvas) {
	const (
		padding, maxHeight = 12, 270
		minExtent          = 1e-9 // avoids a division by zero when all nodes share a coordinate
	)
	c.drawLegend(g.Legend)

	low, high := g.computeBounds()
	pixelsPerUnit := min((c.width-2*padding)/max(high.x-low.x, minExtent), maxHeight/max(high.y-low.y, minExtent))
	centerX := (low.x + high.x) / 2
	positions := make([]point, len(g.Nodes))
	for i, node := range g.Nodes {
		positions[i] = point{
			x: c.width/2 + pixelsPerUnit*(node.X-centerX),
			y: c.height + padding + pixelsPerUnit*(high.y-node.Y),
		}
	}

	g.drawEdges(c, positions)
	g.drawNodes(c, positions)
	c.height += 2*padding + pixelsPerUnit*(high.y-low.y)
}

// computeBounds returns the corners of the nodes' bounding box, in the unit of their positions.
func (g *Graph) computeBounds() (low, high point) {
	low = point{x: math.Inf(1), y: math.Inf(1)}
	high = point{x: math.Inf(-1), y: math.Inf(-1)}
	for _, node := range g.Nodes {
		low = point{x: min(low.x, node.X), y: min(low.y, node.Y)}
		high = point{x: max(high.x, node.X), y: max(high.y, node.Y)}
	}
	return low, high
}

// drawEdges draws one path for each edge color. A color with more edges has a lower opacity.
// positions contains the canvas position of each node.
func (g *Graph) drawEdges(c *canvas, positions []point) {
	const strokeWidth, minOpacity, maxOpacity = 0.7, 0.15, 0.7

	pointsByColor := map[Color][]point{}
	for _, edge := range g.Edges {
		a, b := positions[edge.A], positions[edge.B]
		pointsByColor[edge.Color] = appendSegment(pointsByColor[edge.Color], a.x, a.y, b.x, b.y)
	}

	for _, color := range slices.Sorted(maps.Keys(pointsByColor)) {
		points := pointsByColor[color]
		opacity := min(max(8/math.Sqrt(float64(len(points))), minOpacity), maxOpacity)
		c.addPath(path{points: points, color: color, strokeWidth: strokeWidth, opacity: opacity})
	}
}

func (g *Graph) drawNodes(c *canvas, positions []point) {
	for _, isForeground := range []bool{false, true} {
		for i, node := range g.Nodes {
			if node.IsForeground == isForeground {
				c.drawDots(positions[i:i+1], node.Color, node.DiameterPixels)
			}
		}
	}
}
