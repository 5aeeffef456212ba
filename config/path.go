package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// Path is the path of an input file. In YAML it is relative to the scenario file, and after decoding it can be opened as it is.
// A run stores a copy of the file in its directory.
type Path string

var pathType = reflect.TypeFor[Path]()

// resolvePath returns the path that text denotes in the document at documentPath. Backslashes count as separators.
func resolvePath(documentPath, text string) string {
	baseDirectory, _ := filepath.Split(documentPath)
	path := filepath.FromSlash(strings.ReplaceAll(text, `\`, "/"))
	if filepath.IsAbs(path) {
		return path
	}
	return cleanPath(baseDirectory + path)
}

// cleanPath is [filepath.Clean], except that ../ after a symbolic link resolves as in the operating system: from the link's target.
func cleanPath(path string) string {
	index := strings.LastIndex(path, "../")
	if index < 0 {
		return filepath.Clean(path)
	}
	prefixEnd := index + len("..")
	directory, err := filepath.EvalSymlinks(path[:prefixEnd])
	if err != nil {
		return filepath.Clean(path)
	}
	return filepath.Join(directory, path[prefixEnd:])
}

// checkRegularFile rejects a path that cannot be read repeatedly. An input is read for each seed, and again for the run directory.
func checkRegularFile(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w; paths are relative to the scenario file", err)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a directory, a pipe or a device; name a file", path)
	}
	return nil
}
