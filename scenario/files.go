package scenario

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/trace"
)

// EncodeFiles returns the content of the resolved scenario and of its input files, by their relative paths in a run directory.
// They give the same run even if the original files or the defaults change.
func (s *Scenario) EncodeFiles() (map[string][]byte, error) {
	text, originalByCopy, err := config.Encode(s, s.Consensus.Kind, listFeatures(s.Consensus.Value)...)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{trace.ScenarioFile: text}
	for name, original := range originalByCopy {
		files[name], err = os.ReadFile(original)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// EncodeWithAbsolutePaths returns the resolved scenario as a file that refers to the original input files from any directory.
func (s *Scenario) EncodeWithAbsolutePaths() ([]byte, error) {
	return config.EncodeWithAbsolutePaths(s, s.Consensus.Kind, listFeatures(s.Consensus.Value)...)
}

// mapInputCopies returns the path of each input file, by the relative path of its copy in a run directory.
func (s *Scenario) mapInputCopies() map[string]string {
	return config.ListInputs(s, s.Consensus.Kind, listFeatures(s.Consensus.Value)...)
}

// InputPaths returns the paths of the scenario's input files, sorted.
func (s *Scenario) InputPaths() []string {
	return slices.Sorted(maps.Values(s.mapInputCopies()))
}

// StoredFileNames returns the relative paths of the files that [Scenario.Save] writes.
func (s *Scenario) StoredFileNames() []string {
	return append(slices.Sorted(maps.Keys(s.mapInputCopies())), trace.ScenarioFile)
}

// Save writes the files of [Scenario.EncodeFiles] into an existing directory.
func (s *Scenario) Save(directory string) error {
	files, err := s.EncodeFiles()
	if err != nil {
		return err
	}
	return writeFiles(directory, files)
}

// LoadFromFiles resolves a scenario from the result of [Scenario.EncodeFiles], for a process that only builds nodes from it.
// The paths of its input files are invalid afterward.
func LoadFromFiles(files map[string][]byte) (*Scenario, error) {
	directory, err := os.MkdirTemp("", "wavetank-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	if err := writeFiles(directory, files); err != nil {
		return nil, err
	}
	return Load(filepath.Join(directory, trace.ScenarioFile))
}

// writeFiles writes files by their slash-separated relative paths, and rejects a path that leaves directory.
func writeFiles(directory string, files map[string][]byte) error {
	root, err := os.OpenRoot(directory)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, content := range files {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(name, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
