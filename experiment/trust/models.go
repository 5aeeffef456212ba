package trust

// This file selects the models that an evaluation compares.

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/trustagent"
)

// modelChoice is a kind of model with its keys.
type modelChoice = config.Choice[trustagent.ModelConfig]

// listModels returns the models of the evaluation. A kind has the keys that the cases give it under trust.model, or its defaults.
func (e Evaluation) listModels() ([]modelChoice, error) {
	selected, err := e.findConfiguredModel()
	if err != nil {
		return nil, err
	}
	return listScoringModels(selected), nil
}

// listScoringModels returns the built-in scoring models, followed by the other registered ones, of which selected keeps its keys.
func listScoringModels(selected modelChoice) []modelChoice {
	var models []modelChoice
	for _, name := range trustagent.ScoringModels {
		models = append(models, config.NewChoice[trustagent.ModelConfig](name))
	}
	for _, model := range options.ListChoices(selected) {
		if !isBuiltInModel(model.Kind) {
			models = append(models, model)
		}
	}
	return models
}

func isBuiltInModel(name string) bool {
	return name == trustagent.ModelNone || slices.Contains(trustagent.ScoringModels, name)
}

// findConfiguredModel returns the model that the cases select under trust.model, or the zero value if they select only built-in ones.
// A column of the report is one model, so it returns an error if two cases select different ones.
func (e Evaluation) findConfiguredModel() (selected modelChoice, err error) {
	for _, trustCase := range e.Cases {
		caseScenario, err := trustCase.Source.Resolve(slices.Concat(trustCase.Overrides, e.Overrides)...)
		if err != nil {
			return selected, err
		}

		model := caseScenario.Trust.Model
		switch {
		case isBuiltInModel(model.Kind):
			if index := slices.IndexFunc(e.Overrides, isModelOverride); index >= 0 {
				return selected, newUnusedOverrideError(e.Overrides[index])
			}
		case selected.Kind != "" && !reflect.DeepEqual(model, selected):
			return selected, fmt.Errorf("%s has another trust.model than an earlier scenario; give all of them one with --set", trustCase.Name)
		default:
			selected = model
		}
	}
	return selected, nil
}

func isModelOverride(override string) bool { return options.SetsKey(override, "trust.model") }
