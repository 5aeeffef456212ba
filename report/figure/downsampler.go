package figure

import (
	"math"
	"slices"
)

// downsampler reduces a polyline to at most four points per pixel column: the first, the last, and those with the
// minimum and maximum y. The reduced line covers the same pixels as the original, so every spike is preserved.
type downsampler struct {
	// keptPoints is the output. It is complete after a final call to flushColumn.
	keptPoints []point
	// columnPoints buffers the points of the current pixel column.
	columnPoints []point
}

func (d *downsampler) addPoint(p point) {
	if len(d.columnPoints) > 0 && (p.startsSubpath || math.Floor(p.x) != math.Floor(d.columnPoints[0].x)) {
		d.flushColumn()
	}
	d.columnPoints = append(d.columnPoints, p)
}

// flushColumn moves the selected points of the current column to keptPoints, in their original order.
func (d *downsampler) flushColumn() {
	if len(d.columnPoints) == 0 {
		return
	}

	minIndex, maxIndex := 0, 0
	for i, p := range d.columnPoints {
		if p.y < d.columnPoints[minIndex].y {
			minIndex = i
		} else if p.y > d.columnPoints[maxIndex].y {
			maxIndex = i
		}
	}

	selectedIndices := []int{0, min(minIndex, maxIndex), max(minIndex, maxIndex), len(d.columnPoints) - 1}
	for _, i := range slices.Compact(selectedIndices) {
		d.keepPoint(d.columnPoints[i])
	}
	d.columnPoints = d.columnPoints[:0]
}

// keepPoint appends p to keptPoints. If p continues a horizontal segment, it replaces the end point of that segment instead.
func (d *downsampler) keepPoint(p point) {
	if count := len(d.keptPoints); count >= 2 {
		segmentStart, segmentEnd := d.keptPoints[count-2], d.keptPoints[count-1]
		isConnected := !p.startsSubpath && !segmentEnd.startsSubpath
		if isConnected && segmentEnd.y == p.y && segmentStart.y == p.y {
			d.keptPoints[count-1] = p
			return
		}
	}
	d.keptPoints = append(d.keptPoints, p)
}
