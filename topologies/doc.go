// Package topologies owns the gossip graph and its geography: the graph generators, the readers of
// graph files and latency matrices, and the bundled maps.
//
// The package uses these terms:
//
//   - A [Graph] is the undirected gossip graph. It has nodes and edges, and no self-loops or parallel edges.
//   - A [Map] is a network as a GML, GraphML or edge list file describes it. It has sites and links, and may have
//     self-loops and parallel links.
//   - A [Site] is a location that can host nodes. A [Link] connects two sites, and may have a delay.
//   - A [Matrix] is a table of the measured delays between pairs of sites.
//   - A unitless delay is a number whose unit the file states neither in the value, nor in the name of its attribute or column,
//     nor in a row or an attribute of units. The scenario must state it.
//
// The readers detect the format and the layout from the content, but never take a meaning from a title or a comment. They return
// an error for ambiguous input, since a misread delay would change a run's results without any warning. A defect that matters
// to only some uses of a file is a field of the result, such as Map.DelayError. The errors omit their subject, since the
// caller prefixes them with the file name and the line number.
package topologies
