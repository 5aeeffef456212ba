package figure

// Figure is a chart with its name, title and caption.
type Figure struct {
	// Name is the figure's element ID in a page, and the base name of its exported files.
	Name           string
	Title, Caption string
	// Warning, if not empty, is drawn in a banner inside the image, so that exported files contain it too.
	Warning string
	// IsHalfWidth lets the figure share a row of a wide page with another figure.
	IsHalfWidth bool
	Chart       Chart
}

// Chart is a [Plot], an [IntervalChart], a [LaneChart] or a [Graph].
type Chart interface {
	// drawOn appends the chart below the current content of c, and increases c.height accordingly.
	drawOn(c *canvas)
}

// computeLayout draws the figure on a new canvas whose width, including the margins, is widthPixels.
func (f *Figure) computeLayout(widthPixels float64) *canvas {
	c := &canvas{width: widthPixels - 2*canvasMargin}
	if f.Warning != "" {
		c.drawWarningBanner(f.Warning)
	}
	f.Chart.drawOn(c)
	c.addMargin()
	return c
}

// drawWarningBanner draws a banner with the text warning at the top of an empty canvas.
func (c *canvas) drawWarningBanner(warning string) {
	const bannerHeight, gapBelow = 22, 6
	c.fillRectangle(0, 0, c.width, bannerHeight, Red.Tint(0.2))
	c.drawText(c.width/2, bannerHeight/2, anchorMiddle, Charcoal, warning)
	c.height = bannerHeight + gapBelow
}
