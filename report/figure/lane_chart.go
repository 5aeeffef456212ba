package figure

import (
	"maps"
	"math"
	"slices"
)

// LaneBackground is the color of the parts of a lane that no cell covers.
const LaneBackground Color = 0xeef2f6

// LaneChart is a stack of labeled lanes of colored cells over a horizontal axis, as in a Gantt chart.
type LaneChart struct {
	// X must list both ends of its range in IncludedValues, because the cells do not extend the range.
	X      Axis
	Legend []LegendEntry
	Lanes  []Lane
}

// Lane is a row of a [LaneChart].
type Lane struct {
	Label      string
	LabelColor Color
	// HasGapBelow separates the lane from the next one.
	HasGapBelow bool
	// Cells are in ascending order, and may overlap.
	Cells []Cell
}

// Cell is a colored interval of a lane. From and To are values on the X axis.
type Cell struct {
	From, To float64
	Color    Color
}

// AddCell appends a cell. If the last cell has the same color and ends at from, AddCell extends that cell instead.
func (l *Lane) AddCell(from, to float64, color Color) {
	if len(l.Cells) > 0 {
		lastCell := &l.Cells[len(l.Cells)-1]
		if lastCell.Color == color && lastCell.To == from {
			lastCell.To = to
			return
		}
	}
	l.Cells = append(l.Cells, Cell{From: from, To: to, Color: color})
}

// drawOn draws each cell as a horizontal line that is as thick as its lane, so that all cells of a color form one path.
func (chart *LaneChart) drawOn(c *canvas) {
	const (
		targetTotalHeight, minLaneHeight, maxLaneHeight = 520, 1, 18
		minLabelSpacing                                 = 15.0 // a label that is closer to the previous label is omitted
		labelGap, minGroupGap, axisGap                  = 8, 8, 2
		minCellWidth                                    = 0.8
	)
	c.drawLegend(chart.Legend)

	laneHeight := min(max(targetTotalHeight/float64(len(chart.Lanes)), minLaneHeight), maxLaneHeight)
	labelWidth := chart.measureWidestLabel(c.width / 3)
	xScale := chart.X.buildHorizontalScale(labelWidth+labelGap, c.width-edgePadding)

	var backgroundPoints []point
	cellPointsByColor := map[Color][]point{}
	lastLabelY := math.Inf(-1)
	for _, lane := range chart.Lanes {
		y := c.height + laneHeight/2
		if y-lastLabelY >= minLabelSpacing {
			c.drawText(labelWidth, y, anchorEnd, lane.LabelColor, truncateText(lane.Label, labelWidth+1))
			lastLabelY = y
		}

		backgroundPoints = appendSegment(backgroundPoints, xScale.lowPixel, y, xScale.highPixel, y)
		for _, cell := range lane.Cells {
			left := xScale.toClampedPixel(cell.From)
			right := max(xScale.toClampedPixel(cell.To), left+minCellWidth)
			cellPointsByColor[cell.Color] = appendSegment(cellPointsByColor[cell.Color], left, y, right, y)
		}

		c.height += laneHeight
		if lane.HasGapBelow {
			c.height += max(minGroupGap, minLabelSpacing-laneHeight)
		}
	}

	strokeWidth := computeLaneStrokeWidth(laneHeight)
	c.addPath(path{points: backgroundPoints, color: LaneBackground, strokeWidth: strokeWidth})
	// Descending numeric order draws paler colors first, so that darker colors are on top.
	for _, color := range slices.Backward(slices.Sorted(maps.Keys(cellPointsByColor))) {
		c.addPath(path{points: cellPointsByColor[color], color: color, strokeWidth: strokeWidth})
	}

	c.height += axisGap
	c.drawHorizontalAxis(xScale)
}

// measureWidestLabel returns the width of the widest lane label, limited to maxWidthPixels.
func (chart *LaneChart) measureWidestLabel(maxWidthPixels float64) (widthPixels float64) {
	for _, lane := range chart.Lanes {
		widthPixels = max(widthPixels, min(measureText(lane.Label), maxWidthPixels))
	}
	return widthPixels
}

// computeLaneStrokeWidth returns the thickness of a lane's cells. Lanes that are tall enough are separated by a white line.
func computeLaneStrokeWidth(laneHeight float64) float64 {
	const maxUnseparatedHeight, separatorHeight = 8, 2
	if laneHeight > maxUnseparatedHeight {
		return laneHeight - separatorHeight
	}
	return laneHeight
}
