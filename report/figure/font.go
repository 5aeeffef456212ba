package figure

import (
	"strings"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
)

const (
	// fontSize is the size of all text, in pixels.
	fontSize = 13
	// fontFamily lists metric-compatible fonts, so text that is measured in Liberation Sans has the same width in each.
	fontFamily = "Helvetica,Arial,'Liberation Sans',sans-serif"
)

// loadFont parses the embedded font on first use, so that commands that draw no figure skip that cost.
var loadFont = sync.OnceValue(func() *sfnt.Font {
	parsedFont, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // unreachable: the font is compiled into the program
	}
	return parsedFont
})

// glyphBufferPool contains the *sfnt.Buffer values that glyph lookups use as scratch space.
var glyphBufferPool = sync.Pool{New: func() any { return new(sfnt.Buffer) }}

// measureRune returns the advance width of r, and whether the font has a glyph for it.
// A missing glyph is assumed to be square, as Chinese characters are.
func measureRune(r rune, buffer *sfnt.Buffer) (widthPixels float64, hasGlyph bool) {
	glyphIndex, err := loadFont().GlyphIndex(buffer, r)
	if err != nil || glyphIndex == 0 {
		return fontSize, false
	}

	advance, err := loadFont().GlyphAdvance(buffer, glyphIndex, fixed.I(fontSize), font.HintingNone)
	return float64(advance) / 64, err == nil // advance is 26.6 fixed point
}

// measureFittingPrefix returns the length and the width of the longest prefix of text that is at most maxWidthPixels wide.
func measureFittingPrefix(text string, maxWidthPixels float64) (byteCount int, widthPixels float64) {
	buffer := glyphBufferPool.Get().(*sfnt.Buffer)
	defer glyphBufferPool.Put(buffer)

	for offset, r := range text {
		runeWidth, _ := measureRune(r, buffer)
		if widthPixels+runeWidth > maxWidthPixels {
			return offset, widthPixels
		}
		widthPixels += runeWidth
	}
	return len(text), widthPixels
}

// measureText returns the width of text. It stops measuring at a limit that exceeds the width of any figure.
func measureText(text string) (widthPixels float64) {
	const maxWidthPixels = 10_000
	_, widthPixels = measureFittingPrefix(text, maxWidthPixels)
	return widthPixels
}

// truncateText returns text if it fits in maxWidthPixels, and otherwise a prefix of it with an ellipsis.
func truncateText(text string, maxWidthPixels float64) string {
	const ellipsisWidth = fontSize

	byteCount, _ := measureFittingPrefix(text, maxWidthPixels)
	if byteCount == len(text) {
		return text
	}

	byteCount, _ = measureFittingPrefix(text, maxWidthPixels-ellipsisWidth)
	return text[:byteCount] + "…"
}

// replaceMissingGlyphs replaces each rune of text that has no glyph in the font with '?', because a PDF has no fallback font.
func replaceMissingGlyphs(text string) string {
	var buffer sfnt.Buffer
	return strings.Map(func(r rune) rune {
		if _, hasGlyph := measureRune(r, &buffer); !hasGlyph {
			return '?'
		}
		return r
	}, text)
}
