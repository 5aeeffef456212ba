package detect

// unionFind is a disjoint-set forest. It stores the parent of each element, and a root is its own parent.
type unionFind []int

func newUnionFind(elementCount int) unionFind {
	parents := make(unionFind, elementCount)
	for element := range parents {
		parents[element] = element
	}
	return parents
}

// findRoot returns the representative of element's set, and halves the path to it.
func (u unionFind) findRoot(element int) int {
	for u[element] != element {
		u[element] = u[u[element]]
		element = u[element]
	}
	return element
}

// mergeSets merges the sets that contain the elements a and b.
func (u unionFind) mergeSets(a, b int) {
	rootA := u.findRoot(a)
	rootB := u.findRoot(b)
	u[rootA] = rootB
}
