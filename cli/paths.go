package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// defaultOutputParent is the directory in which a command creates its output directory if --out is not set.
const defaultOutputParent = "runs"

// unsafePathCharacters matches a sequence of characters other than letters, digits and underscores.
var unsafePathCharacters = regexp.MustCompile(`[^\pL\pN_]+`)

// createUniqueDirectory creates a new directory in parentDirectory, and returns its path. name may be untrusted: each sequence of
// unsafe characters in it becomes a hyphen. If the directory exists, the first unused suffix of ".2", ".3", ... is appended.
func createUniqueDirectory(parentDirectory, name string) (string, error) {
	if err := os.MkdirAll(parentDirectory, 0o777); err != nil {
		return "", err
	}

	safeName := strings.Trim(unsafePathCharacters.ReplaceAllString(name, "-"), "-")
	basePath := filepath.Join(parentDirectory, safeName)
	path := basePath
	for suffix := 2; ; suffix++ {
		err := os.Mkdir(path, 0o777)
		if !errors.Is(err, fs.ErrExist) {
			return path, err
		}
		path = fmt.Sprintf("%s.%d", basePath, suffix)
	}
}

// chooseOutputDirectory returns requestedDirectory, the value of --out, without creating it. If that is empty, it creates a
// directory in [defaultOutputParent] that is named after defaultName, and returns its path.
func chooseOutputDirectory(requestedDirectory, defaultName string) (string, error) {
	if requestedDirectory != "" {
		return requestedDirectory, nil
	}
	return createUniqueDirectory(defaultOutputParent, defaultName)
}

// isNonDirectoryFile reports whether path exists and is not a directory. It is true for pipes and devices too.
func isNonDirectoryFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// pathExists reports whether [os.Stat] succeeds for path.
func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// resolveParentSymlinks returns the absolute path of a file, with all symbolic links among its parent directories resolved.
// The last element of path is not resolved.
func resolveParentSymlinks(path string) (string, error) {
	directory, fileName := filepath.Split(path)
	if !filepath.IsAbs(path) {
		workingDirectory, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// filepath.Join would remove ".." lexically, which is wrong after a symbolic link.
		directory = workingDirectory + "/" + directory
	}

	resolvedDirectory, err := filepath.EvalSymlinks(directory)
	if err != nil {
		return "", err
	}
	return filepath.Join(resolvedDirectory, fileName), nil
}
