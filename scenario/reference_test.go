package scenario

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/wavetank/wavetank/examples"
)

// validateAgainstSchema returns the error that an editor would show for a YAML text.
func validateAgainstSchema(t *testing.T, schema *jsonschema.Resolved, text string) error {
	t.Helper()
	var yamlValue, jsonValue any
	if err := yaml.Unmarshal([]byte(text), &yamlValue); err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(yamlValue)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(encoded, &jsonValue); err != nil {
		t.Fatal(err)
	}
	return schema.Validate(jsonValue)
}

func TestSchemaAcceptsExamplesAndRejectsMistakes(t *testing.T) {
	schema, err := BuildSchema().Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range examples.All() {
		for _, text := range []string{example.Text, resolveAndEncode(t, example.Text)} {
			if err := validateAgainstSchema(t, schema, text); err != nil {
				t.Errorf("%s: %v", example.Name, err)
			}
		}
	}

	invalidTexts := []string{
		"nodes: 4", "{duration: 1d, node: 4}", "{duration: 30}", "{duration: 1d, mining: {difficulty: {kind: fixed, window: 3}}}",
	}
	for _, text := range invalidTexts {
		if validateAgainstSchema(t, schema, text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

func TestEveryKeyHasHelp(t *testing.T) {
	for _, key := range ListKeys() {
		if !strings.HasSuffix(key.Help, ".") {
			t.Errorf("%+v needs a sentence of help", key)
		}
	}
}
