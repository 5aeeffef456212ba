package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/internal/keyed"
)

// maxSampleCount limits the sampled keys of a sweep, whose values are in every line of the journal.
const maxSampleCount = 1000

// Sample is a scenario key whose value is drawn uniformly from a range, once for each seed.
type Sample struct {
	Key string `json:"key"`
	// Min and Max are inclusive, and in the key's own syntax.
	Min string `json:"min"`
	Max string `json:"max"`
	// Type is the key's syntax, from config.FindValueType. [Config.BuildPlan] sets it.
	Type string `json:"type"`
}

// ParseSample parses text of the form key.path=min..max.
func ParseSample(text string) (Sample, error) {
	key, rangeText, _ := strings.Cut(text, "=")
	minText, maxText, _ := strings.Cut(rangeText, "..")
	sample := Sample{Key: strings.TrimSpace(key), Min: strings.TrimSpace(minText), Max: strings.TrimSpace(maxText)}

	// In 0...5 the third dot could belong to either bound.
	isAmbiguous := strings.HasPrefix(maxText, ".") || strings.Contains(maxText, "..")
	if sample.Key == "" || sample.Min == "" || sample.Max == "" || isAmbiguous {
		return sample, errors.New("write key.path=MIN..MAX, with a unit on both bounds, such as adversaries.wave.hashrate=10%..40%")
	}
	return sample, nil
}

// String returns the text that [ParseSample] parses.
func (s Sample) String() string { return s.Key + "=" + s.Min + ".." + s.Max }

// validateRange returns an error unless the bounds are in order and have the syntax s.Type.
func (s Sample) validateRange() error {
	if _, err := newValueSampler(s.Type, s.Min, s.Max); err != nil {
		return fmt.Errorf("--sample %.200s: %w", s, err)
	}
	return nil
}

// drawValue returns the key's value on seed. It depends on neither the variant nor the other samples. The range must be valid.
func (s Sample) drawValue(seed int64) string {
	sampleValue, _ := newValueSampler(s.Type, s.Min, s.Max)
	return sampleValue(keyed.New(seed, "sweep sample").For(options.NormalizeKey(s.Key)).Stream())
}

// validateSampledKeys returns an error if there are too many samples, or if one would undo the seed, an axis or another sample.
func (g Grid) validateSampledKeys() error {
	if len(g.Samples) > maxSampleCount {
		return fmt.Errorf("--sample: a sweep has at most %d sampled keys", maxSampleCount)
	}
	for index, sample := range g.Samples {
		isSameKey := func(other Sample) bool { return options.NormalizeKey(other.Key) == options.NormalizeKey(sample.Key) }
		switch {
		case strings.EqualFold(sample.Key, "seed"):
			return errors.New("--sample seed: choose the seeds with --seeds and --seed")
		case g.isVariedKey(sample.Key):
			return fmt.Errorf("--sample %s would undo --vary; either vary the key or sample it", sample.Key)
		case slices.ContainsFunc(g.Samples[:index], isSameKey):
			return fmt.Errorf("--sample %s: the key is sampled twice", sample.Key)
		}
	}
	return nil
}

// listSampleOverrides returns an override for each sampled key, with the value that selectValue returns.
func (g Grid) listSampleOverrides(selectValue func(Sample) string) []string {
	overrides := make([]string, len(g.Samples))
	for i, sample := range g.Samples {
		overrides[i] = sample.Key + "=" + selectValue(sample)
	}
	return overrides
}

// listDrawnOverrides returns an override for each sampled key, with its value on seed.
func (g Grid) listDrawnOverrides(seed int64) []string {
	return g.listSampleOverrides(func(sample Sample) string { return sample.drawValue(seed) })
}

// mapDrawnValues returns the value of each sampled key on seed, or nil if there are no samples.
func (g Grid) mapDrawnValues(seed int64) map[string]string {
	if len(g.Samples) == 0 {
		return nil
	}
	valueByKey := map[string]string{}
	for _, sample := range g.Samples {
		valueByKey[sample.Key] = sample.drawValue(seed)
	}
	return valueByKey
}

// ListRunOverrides returns the overrides that define the run of a variant on seed: those of the variant, and then the drawn ones.
func (g Grid) ListRunOverrides(variantIndex int, seed int64) []string {
	return append(g.ListOverrides(variantIndex), g.listDrawnOverrides(seed)...)
}

// ListSettings returns the varied keys followed by the sampled keys, and the display form of their values in the run of a variant
// on seed.
func (g Grid) ListSettings(variantIndex int, seed int64) (keys, values []string) {
	values = g.ListValues(variantIndex)
	for _, sample := range g.Samples {
		values = append(values, sample.drawValue(seed))
	}
	return g.listKeys(), values
}
