package figure

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"strconv"
)

// svgAnchorAttributes contains the attribute for each textAnchor. SVG's default is the start anchor.
var svgAnchorAttributes = [...]string{
	anchorStart:  "",
	anchorMiddle: ` text-anchor="middle"`,
	anchorEnd:    ` text-anchor="end"`,
}

// toSVGUnits converts pixels to the unit of the view box, which is a tenth of a pixel. Integer coordinates are shorter
// and faster to format than decimal ones.
func toSVGUnits(pixels float64) int64 {
	return int64(math.Round(10 * pixels))
}

// RenderSVG lays the figure out for widthPixels and returns it as an svg element, which is valid both as a file
// and inside an HTML page. All text is escaped.
func (f *Figure) RenderSVG(widthPixels float64) []byte {
	c := f.computeLayout(widthPixels)

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%g" height="%g"`, c.width, c.height)
	fmt.Fprintf(&svg, ` viewBox="0 0 %d %d"`, toSVGUnits(c.width), toSVGUnits(c.height))
	fmt.Fprintf(&svg, ` font-family="%s" font-size="%d" stroke-linejoin="round">`, fontFamily, toSVGUnits(fontSize))
	svg.WriteString("<title>")
	writeEscapedText(&svg, f.Title)
	svg.WriteString(`</title><rect width="100%" height="100%" fill="#fff"/>` + "\n")

	for _, p := range c.paths {
		p.writeSVG(&svg)
	}
	for _, element := range c.texts {
		element.writeSVG(&svg)
	}

	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func writeEscapedText(svg *bytes.Buffer, text string) {
	_ = xml.EscapeText(svg, []byte(text)) // writing to a bytes.Buffer cannot fail
}

func (e textElement) writeSVG(svg *bytes.Buffer) {
	x, y := toSVGUnits(e.x), toSVGUnits(e.baselineY)
	fmt.Fprintf(svg, `<text x="%d" y="%d" fill="#%06x"%s>`, x, y, e.color, svgAnchorAttributes[e.anchor])
	writeEscapedText(svg, e.text)
	svg.WriteString("</text>\n")
}

func (p path) writeSVG(svg *bytes.Buffer) {
	if p.strokeWidth == 0 {
		fmt.Fprintf(svg, `<path fill="#%06x"`, p.color)
	} else {
		fmt.Fprintf(svg, `<path fill="none" stroke="#%06x" stroke-width="%d"`, p.color, toSVGUnits(p.strokeWidth))
	}
	if p.opacity > 0 {
		fmt.Fprintf(svg, ` opacity="%.2f"`, p.opacity)
	}
	if p.isDashed {
		svg.WriteString(` stroke-dasharray="50 30"`)
	}
	if p.hasRoundCaps {
		svg.WriteString(` stroke-linecap="round"`)
	}

	svg.WriteString(` d="`)
	svg.Write(appendPathData(svg.AvailableBuffer(), p.points))
	svg.WriteString("\"/>\n")
}

// appendPathData appends points to data as relative SVG path commands. Each offset is the difference of two rounded
// absolute coordinates, so rounding errors do not accumulate.
func appendPathData(data []byte, points []point) []byte {
	var previousX, previousY int64
	for _, p := range points {
		x, y := toSVGUnits(p.x), toSVGUnits(p.y)
		dx, dy := x-previousX, y-previousY
		switch {
		case p.startsSubpath:
			data = appendOffsetPair(append(data, 'm'), dx, dy)
		case dy == 0:
			data = strconv.AppendInt(append(data, 'h'), dx, 10)
		case dx == 0:
			data = strconv.AppendInt(append(data, 'v'), dy, 10)
		default:
			data = appendOffsetPair(append(data, 'l'), dx, dy)
		}
		previousX, previousY = x, y
	}
	return data
}

func appendOffsetPair(data []byte, dx, dy int64) []byte {
	data = strconv.AppendInt(data, dx, 10)
	data = append(data, ' ')
	return strconv.AppendInt(data, dy, 10)
}
