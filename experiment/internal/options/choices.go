package options

import (
	"slices"

	"github.com/wavetank/wavetank/config"
)

// ListChoices returns a choice for each registered kind of T, sorted by name: selected for its own kind, and the default keys for
// each other kind. It omits a kind whose defaults a scenario would reject, since only selected can supply its keys.
func ListChoices[T any](selected config.Choice[T]) []config.Choice[T] {
	var choices []config.Choice[T]
	for _, kind := range selected.Kinds() {
		if kind.Name == selected.Kind {
			choices = append(choices, selected)
		} else if hasValidDefaults(kind) {
			choices = append(choices, config.NewChoice[T](kind.Name))
		}
	}
	return choices
}

func hasValidDefaults(kind config.Kind) bool {
	section := kind.New()
	isRequired := func(key config.KeyInfo) bool { return key.Default == "required" }
	if slices.ContainsFunc(config.ListKeys(section), isRequired) {
		return false
	}
	checker, isChecker := section.(config.Checker)
	return !isChecker || checker.Check() == nil
}
