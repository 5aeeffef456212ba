package netem

import (
	"slices"

	"github.com/wavetank/wavetank/units"
)

// sitePair is an ordered pair of site indexes.
type sitePair struct{ from, to int }

// hop is an entry of an adjacency list: the direct delay to the site with index destination.
type hop struct {
	destination int
	delay       units.Time
}

// routingTable stores the delays between the sites of a connected map.
type routingTable struct {
	siteCount  int
	linkDelays map[sitePair]units.Time

	// hopsBySource and pathDelaysBySource are computed on demand, because a large topology rarely needs any shortest path.
	hopsBySource       [][]hop
	pathDelaysBySource [][]units.Time
}

func newRoutingTable(siteCount int) *routingTable {
	return &routingTable{siteCount: siteCount, linkDelays: map[sitePair]units.Time{}}
}

// addLink records a one-way link. Of parallel links, it keeps the lowest delay.
func (r *routingTable) addLink(from, to int, delay units.Time) {
	sites := sitePair{from: from, to: to}
	if previous := r.linkDelays[sites]; previous == 0 || delay < previous {
		r.linkDelays[sites] = delay
	}
}

// addMissingDirections gives each direction that has no link the delay of the opposite one, since connections are bidirectional.
func (r *routingTable) addMissingDirections() {
	for sites, delay := range r.linkDelays {
		if reverse := (sitePair{from: sites.to, to: sites.from}); r.linkDelays[reverse] == 0 {
			r.linkDelays[reverse] = delay
		}
	}
}

// isComplete reports whether every two sites that have a link are linked to each other.
func (r *routingTable) isComplete() bool {
	isLinked := map[int]bool{}
	linkCount := 0
	for sites := range r.linkDelays {
		if sites.from != sites.to {
			isLinked[sites.from] = true
			linkCount++
		}
	}
	return linkCount == len(isLinked)*(len(isLinked)-1)
}

// findShortestDelay returns the delay of the shortest path between two sites. It caches its results,
// so linkDelays must not change after the first call.
func (r *routingTable) findShortestDelay(from, to int) units.Time {
	if r.hopsBySource == nil {
		r.buildAdjacencyLists()
		r.pathDelaysBySource = make([][]units.Time, r.siteCount)
	}
	if r.pathDelaysBySource[from] == nil {
		r.pathDelaysBySource[from] = r.computePathDelays(from)
	}
	return r.pathDelaysBySource[from][to]
}

// buildAdjacencyLists fills hopsBySource. Delays are integers and add exactly, so the random iteration
// order of linkDelays cannot change the delay of a shortest path.
func (r *routingTable) buildAdjacencyLists() {
	r.hopsBySource = make([][]hop, r.siteCount)
	for sites, delay := range r.linkDelays {
		r.hopsBySource[sites.from] = append(r.hopsBySource[sites.from], hop{destination: sites.to, delay: delay})
	}
}

// computePathDelays returns the delay of the shortest path from source to each site, by Dijkstra's algorithm.
// It works on slices because a library implementation that uses maps takes minutes on a complete graph of 800 sites.
func (r *routingTable) computePathDelays(source int) []units.Time {
	pathDelays := slices.Repeat([]units.Time{units.Never}, r.siteCount)
	pathDelays[source] = 0

	// In this heap, At is the delay of a path and Rank is the index of the site where it ends.
	frontier := eventHeap[struct{}]{{At: 0, Rank: uint64(source)}}
	for len(frontier) > 0 {
		nearest := frontier.popMin()
		site, delay := nearest.Rank, nearest.At
		if delay > pathDelays[site] {
			continue // A shorter path to site was found after this entry was pushed.
		}

		for _, next := range r.hopsBySource[site] {
			totalDelay := delay + next.delay
			if totalDelay < pathDelays[next.destination] {
				pathDelays[next.destination] = totalDelay
				frontier.pushEvent(Event[struct{}]{At: totalDelay, Rank: uint64(next.destination)})
			}
		}
	}
	return pathDelays
}
