package testenv

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// FindRepositoryRoot returns the nearest directory, at or above the working directory, that contains go.mod.
func FindRepositoryRoot(t testing.TB) string {
	t.Helper()
	workingDirectory, err := os.Getwd()
	if err != nil {
		t.Fatalf("cannot get the working directory: %v", err)
	}

	for directory := workingDirectory; directory != filepath.Dir(directory); directory = filepath.Dir(directory) {
		if _, err := os.Stat(filepath.Join(directory, "go.mod")); err == nil {
			return directory
		}
	}
	t.Fatalf("no go.mod in %s or any parent directory", workingDirectory)
	return ""
}

// WriteTempFile writes content to the file name in a new temporary directory, and returns the file's path.
// The directory is removed when the test ends.
func WriteTempFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// CompressGzip returns text in the gzip format.
func CompressGzip(text string) string {
	var compressed strings.Builder
	compressor := gzip.NewWriter(&compressed)
	// A write to a strings.Builder cannot fail.
	_, _ = io.WriteString(compressor, text)
	_ = compressor.Close()
	return compressed.String()
}
