package sweep

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/internal/options"
)

// ViewOptions selects the metrics and the baselines of a sweep's estimates.
type ViewOptions struct {
	// Metrics are patterns of field names, in which * matches any text. An empty list selects every metric.
	Metrics []string
	// BaselineSetting has the form key.path=value. Each variant is compared with the variant that has this value and is
	// otherwise equal. "" selects the first value of the first axis.
	BaselineSetting string
}

// ValidateView returns an error if view refers to a field or a baseline that the sweep will not have, so that the error is
// reported before the first run.
func (p *Plan) ValidateView(view ViewOptions) error {
	for _, pattern := range view.Metrics {
		if !p.canMatchField(pattern) {
			return newUnknownMetricError(pattern)
		}
	}
	_, err := p.Manifest.findBaselineValue(view.BaselineSetting)
	return err
}

// canMatchField reports whether pattern can match a field of a future run.
func (p *Plan) canMatchField(pattern string) bool {
	return slices.ContainsFunc(p.knownFields, func(field Field) bool {
		// A field that is null before a run can be an object after it, as trust.scores is.
		isNestedInNull := field.Value == nil && strings.HasPrefix(pattern, field.Name+".")
		return isNestedInNull || matchFieldName(pattern, field.Name)
	})
}

func newUnknownMetricError(pattern string) error {
	const examples = "chain.stale_rate or adversaries.*.profit_pct"
	return fmt.Errorf("--metric %s: no run has such a field; specify a field of summary.json, such as %s", pattern, examples)
}

// matchFieldName reports whether name equals pattern or matches it as a glob. A malformed glob matches only itself.
func matchFieldName(pattern, name string) bool {
	// In path.Match, * does not match a slash. An adversary's name can contain one, so slashes are replaced on both sides.
	replaceSlashes := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	isMatch, _ := path.Match(replaceSlashes(pattern), replaceSlashes(name))
	return isMatch || pattern == name
}

// axisValue identifies one value of one axis of a grid.
type axisValue struct {
	axisIndex  int
	valueIndex int
}

// findBaselineValue returns the value that setting, a [ViewOptions.BaselineSetting], refers to.
func (g Grid) findBaselineValue(setting string) (axisValue, error) {
	if setting == "" {
		return axisValue{axisIndex: 0, valueIndex: 0}, nil
	}

	requested, err := ParseAxis(setting)
	if err == nil && len(requested.Values) == 1 {
		for axisIndex, axis := range g.Axes {
			valueIndex := slices.Index(axis.Values, requested.Values[0])
			if valueIndex >= 0 && options.NormalizeKey(axis.Key) == options.NormalizeKey(requested.Key) {
				return axisValue{axisIndex: axisIndex, valueIndex: valueIndex}, nil
			}
		}
	}
	return axisValue{}, fmt.Errorf("--against %s: write key.path=value, with the key and one of the values of a --vary flag", setting)
}

// findBaselineVariant returns the index of the variant that has baseline and otherwise equals the variant at variantIndex.
// It returns nil if that is the same variant, or if the grid has no axes.
func (g Grid) findBaselineVariant(variantIndex int, baseline axisValue) *int {
	if len(g.Axes) == 0 {
		return nil
	}
	valueOffset := baseline.valueIndex - g.computeValueIndex(variantIndex, baseline.axisIndex)
	if valueOffset == 0 {
		return nil
	}
	return new(variantIndex + valueOffset*g.computeStride(baseline.axisIndex))
}
