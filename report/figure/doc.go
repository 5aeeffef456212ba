// Package figure lays out charts and renders them as SVG or PDF.
//
// A [Figure] is laid out for a given width on a canvas, which is a list of paths and text elements. Both
// renderers read the same canvas, so an HTML page and an exported file show the same image.
//
// Terms:
//
//   - A chart is the content of a figure: a [Plot], an [IntervalChart], a [LaneChart] or a [Graph].
//   - A scale is an [Axis] with its range and ticks. It maps data values to canvas coordinates.
//   - Canvas coordinates are CSS pixels from the top left corner, so y grows downward.
//
// Lines are downsampled to at most four points per pixel column. A value that is NaN or infinite is
// undefined, and leaves a gap in its line.
package figure
