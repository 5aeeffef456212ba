package trace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func assertFileContent(t *testing.T, path, expected string) {
	t.Helper()
	if actual, err := os.ReadFile(path); err != nil || string(actual) != expected {
		t.Errorf("%s contains %q (%v), expected %q", path, actual, err, expected)
	}
}

func TestWriteFileAtomicKeepsPreviousContentUntilSuccess(t *testing.T) {
	directory := t.TempDir()
	path := filepath.Join(directory, "results.csv")
	testenv.RequireNoError(t, WriteFile(path, []byte("old")))

	errInjected := errors.New("injected failure")
	err := WriteFileAtomic(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "partial")
		testenv.RequireNoError(t, err)
		assertFileContent(t, path, "old")
		return errInjected
	})
	if !errors.Is(err, errInjected) {
		t.Errorf("WriteFileAtomic returned %v, expected %v", err, errInjected)
	}
	assertFileContent(t, path, "old")
	if entries, err := os.ReadDir(directory); err != nil || len(entries) != 1 {
		t.Errorf("the directory contains %v (%v), expected no temporary file", entries, err)
	}
}

func TestWriteFileAtomicAllowsOverlappingWriters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.csv")
	testenv.RequireNoError(t, WriteFileAtomic(path, func(w io.Writer) error {
		testenv.RequireNoError(t, WriteFile(path, []byte("inner writer")))
		_, err := io.WriteString(w, "outer")
		return err
	}))
	assertFileContent(t, path, "outer")
}

func TestWriteFileErrorNamesTargetPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "report.html")
	expected := "write " + path + ": no such file or directory"
	if err := WriteFile(path, nil); err == nil || err.Error() != expected {
		t.Errorf("WriteFile returned %v, expected %q", err, expected)
	}
}

func TestWriteFileResolvesParentOfSymbolicLink(t *testing.T) {
	directory := t.TempDir()
	testenv.RequireNoError(t, os.MkdirAll(filepath.Join(directory, "outer", "inner"), 0o777))
	testenv.RequireNoError(t, os.Symlink(filepath.Join("outer", "inner"), filepath.Join(directory, "link")))

	testenv.RequireNoError(t, WriteFile(directory+"/link/../inner/report.html", []byte("page")))
	assertFileContent(t, filepath.Join(directory, "outer", "inner", "report.html"), "page")
}
