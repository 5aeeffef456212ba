package safety

import (
	"slices"
	"testing"
)

func TestVertexCoverIsMinimalOnSimpleGraphs(t *testing.T) {
	for _, testCase := range []struct {
		name         string
		edges        [][2]int
		expectedSize int
	}{
		{"no edge", nil, 0},
		{"complete graph", [][2]int{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}, 3},
		{"complete bipartite graph", [][2]int{{0, 3}, {1, 3}, {2, 3}, {0, 4}, {1, 4}, {2, 4}}, 2},
		{"tree whose root has the maximum degree but is not needed", [][2]int{{0, 1}, {0, 2}, {0, 3}, {1, 4}, {2, 5}, {3, 6}}, 3},
	} {
		adjacencyLists := make([][]int, 7)
		for _, edge := range testCase.edges {
			adjacencyLists[edge[0]] = append(adjacencyLists[edge[0]], edge[1])
			adjacencyLists[edge[1]] = append(adjacencyLists[edge[1]], edge[0])
		}

		cover := findVertexCover(adjacencyLists)
		isUncovered := func(edge [2]int) bool { return !slices.Contains(cover, edge[0]) && !slices.Contains(cover, edge[1]) }
		if len(cover) != testCase.expectedSize || slices.ContainsFunc(testCase.edges, isUncovered) {
			t.Errorf("%s: result = %v, expected a cover of size %d", testCase.name, cover, testCase.expectedSize)
		}
	}
}
