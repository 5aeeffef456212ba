package units

import (
	"fmt"
	"strconv"
)

// MaxNodes is the maximum number of nodes in a run.
const MaxNodes = 100_000

// Node is the zero-based index of a node in a run. Its text form, the node's name, is n0, n1 and so on.
type Node int32

// NoNode is the value of a Node field that refers to no node. Its text form is the empty string.
const NoNode Node = -1

// ListFirstNodes returns the nodes n0 to n(count-1), in ascending order.
func ListFirstNodes(count int) []Node {
	nodes := make([]Node, count)
	for i := range nodes {
		nodes[i] = Node(i)
	}
	return nodes
}

// String returns the node's name.
func (n Node) String() string {
	text, _ := n.MarshalText()
	return string(text)
}

// AppendText appends the node's name to buffer. It never fails.
func (n Node) AppendText(buffer []byte) ([]byte, error) {
	if n == NoNode {
		return buffer, nil
	}
	return strconv.AppendInt(append(buffer, 'n'), int64(n), 10), nil
}

// MarshalText returns the node's name. It never fails.
func (n Node) MarshalText() ([]byte, error) { return n.AppendText(make([]byte, 0, 8)) }

// UnmarshalText parses a node's name, in either letter case. Empty text is [NoNode].
func (n *Node) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*n = NoNode
		return nil
	}

	hasPrefix := text[0] == 'n' || text[0] == 'N'
	index, err := strconv.ParseUint(string(text[1:]), 10, 32)
	if err != nil || !hasPrefix || index >= MaxNodes {
		return fmt.Errorf("%.60q is not a node; nodes are named n0, n1 and so on, below n%d", text, MaxNodes)
	}
	*n = Node(index)
	return nil
}
