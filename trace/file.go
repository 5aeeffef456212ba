package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"

	"github.com/wavetank/wavetank/internal/textfile"
)

// maxJSONFileBytes is the size limit of a file that ReadJSON reads.
const maxJSONFileBytes = 64_000_000

// ErrDirectoryNotEmpty is wrapped by the error that [CreateEmptyDirectory] returns for a directory that already has entries.
// Its text follows the directory's path.
var ErrDirectoryNotEmpty = errors.New("is not empty, and wavetank overwrites nothing; specify another directory or remove it")

// ErrFileExists is wrapped by the error that [WriteNewFile] returns for a path that exists. Its text follows the path.
var ErrFileExists = errors.New("exists, and is never overwritten: remove it or choose another name")

// CreateEmptyDirectory creates directory, or accepts an existing one that is empty. It then creates an empty file named
// firstFileName in it exclusively, so that if two runs call it concurrently with the same arguments, only one succeeds.
func CreateEmptyDirectory(directory, firstFileName string) error {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	errNotEmpty := fmt.Errorf("%s %w", directory, ErrDirectoryNotEmpty)
	if len(entries) > 0 {
		return errNotEmpty
	}

	file, err := os.OpenFile(filepath.Join(directory, firstFileName), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return errNotEmpty
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// ReadJSON decodes the file at path, which must contain one JSON document, into value.
func ReadJSON(path string, value any) error {
	text, err := textfile.ReadText(path, maxJSONFileBytes)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// FormatJSON encodes value as wavetank stores and prints documents: indented, without HTML escaping and with a final newline.
func FormatJSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}

// WriteJSON atomically replaces the file at path with the [FormatJSON] encoding of value.
func WriteJSON(path string, value any) error {
	text, err := FormatJSON(value)
	if err != nil {
		return err
	}
	return WriteFile(path, text)
}

// WriteFile atomically replaces the file at path with data.
func WriteFile(path string, data []byte) error {
	return WriteFileAtomic(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteFileAtomic replaces the file at path with the output of writeContent. After an error or a crash, the file has its previous content.
func WriteFileAtomic(path string, writeContent func(io.Writer) error) error {
	// filepath.Dir would clean the path, which changes the meaning of .. after a symbolic link.
	directory, _ := filepath.Split(path)
	directory, err := filepath.EvalSymlinks(directory + ".")
	if err != nil {
		return replaceErrorPath(err, path)
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(directory), renameio.WithPermissions(0o666))
	if err != nil {
		return replaceErrorPath(err, path)
	}
	defer file.Cleanup() //nolint:errcheck // the error from writing is the one to report
	if err := writeContent(file); err != nil {
		return replaceErrorPath(err, path)
	}
	return replaceErrorPath(file.CloseAtomicallyReplace(), path)
}

// replaceErrorPath returns a file system error with path in place of the temporary file, whose random name means nothing to the user.
func replaceErrorPath(err error, path string) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: errno}
	}
	return err
}

// IsTemporaryFileOf reports whether name is that of a temporary file which [WriteFileAtomic] leaves beside targetName
// if the process is killed. Both are base names.
func IsTemporaryFileOf(name, targetName string) bool { return strings.HasPrefix(name, "."+targetName) }

// WriteNewFile writes data to a new file at path, and returns an error if path exists. If writing fails, it removes the file.
func WriteNewFile(path string, data []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s %w", path, ErrFileExists)
	}
	if err != nil {
		return err
	}

	_, writeErr := file.Write(data)
	syncErr := file.Sync()
	closeErr := file.Close()
	if err := errors.Join(writeErr, syncErr, closeErr); err != nil {
		removeErr := os.Remove(path)
		return errors.Join(err, removeErr)
	}
	return nil
}
