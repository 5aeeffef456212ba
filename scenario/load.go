package scenario

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/textfile"
	"github.com/wavetank/wavetank/trace"
)

// Source is a parsed scenario file. Variants can be resolved from it concurrently.
type Source struct {
	path     string
	document *config.Document
}

// Open reads and parses a scenario file.
func Open(path string) (*Source, error) {
	text, err := textfile.ReadText(path, config.MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse parses the text of a scenario. path names it in errors, and its input files are relative to that file's directory.
func Parse(path string, text []byte) (*Source, error) {
	document, err := config.ParseDocument(path, text)
	if err != nil {
		return nil, err
	}
	return &Source{path: path, document: document}, nil
}

// Load opens a scenario file and resolves it with overrides of the form key.path=value.
func Load(path string, overrides ...string) (*Scenario, error) {
	source, err := Open(path)
	if err != nil {
		return nil, err
	}
	return source.Resolve(overrides...)
}

// Resolve applies overrides of the form key.path=value in order, and resolves the result. Its error is of the type [config.Problems].
func (source *Source) Resolve(overrides ...string) (*Scenario, error) {
	return source.resolveDocument(overrides, false)
}

// LoadStored resolves the scenario of a run directory, in order to read that run. It checks neither the expectations nor the
// limits on resources, which may be stricter than when the run was made. So the result must not be used to start a run.
func LoadStored(runDirectory string, overrides ...string) (*Scenario, error) {
	source, err := Open(filepath.Join(runDirectory, trace.ScenarioFile))
	if err != nil {
		return nil, err
	}
	return source.resolveStored(overrides)
}

func (source *Source) resolveDocument(overrides []string, isStored bool) (*Scenario, error) {
	document, err := source.document.ApplyOverrides(overrides...)
	if err != nil {
		return nil, err
	}
	s := newDefaultScenario(strings.TrimSuffix(filepath.Base(source.path), filepath.Ext(source.path)))
	consensus, features := readConsensus(document, s.Consensus)
	if isStored && consensus == "" {
		name, _ := document.LookupKind("consensus")
		return nil, fmt.Errorf("%s describes a run of the protocol %q, which this program does not have; use a program that registers it",
			source.path, name)
	}
	decoder := document.Decode(s, consensus, features...)
	s.resolveAndValidate(decoder, isStored)
	if err := decoder.Err(); err != nil {
		return nil, err
	}
	return s, nil
}
