package figure

import "math"

// Color is an RGB color in the form 0xRRGGBB.
type Color uint32

// Colors for data. The first six are from Okabe and Ito's palette for readers with color vision deficiencies.
// The other four are for charts that need more than six.
const (
	Blue    Color = 0x0072b2
	Red     Color = 0xd55e00
	Green   Color = 0x009e73
	Purple  Color = 0xb05c96
	Amber   Color = 0xe69f00
	SkyBlue Color = 0x56b4e9
	Violet  Color = 0x4b2a99
	Brown   Color = 0x6b3d14
	Olive   Color = 0x8f9a1a
	Pink    Color = 0xff7fb0
)

// Neutral colors, from dark to light.
const (
	Charcoal  Color = 0x1d2733
	Gray      Color = 0x5f6b7a
	LightGray Color = 0xe4e8ed
	White     Color = 0xffffff
)

// Tint returns c mixed with white. A strength of 1 returns c, and a strength of 0 returns white.
func (c Color) Tint(strength float64) Color {
	var tinted Color
	for shift := 0; shift < 24; shift += 8 {
		channel := (c >> shift) & 255
		tintedChannel := math.Round(255 - strength*float64(255-channel))
		tinted |= Color(tintedChannel) << shift
	}
	return tinted
}

// splitChannels returns the three channels of c, each from 0 to 255.
func (c Color) splitChannels() (red, green, blue int) {
	return int(c >> 16), int((c >> 8) & 255), int(c & 255)
}
