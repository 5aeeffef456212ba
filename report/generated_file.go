package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wavetank/wavetank/trace"
)

// markerByExtension is text that every report or figure contains, in each release. A vector editor does not keep it
// when it saves a figure.
var markerByExtension = map[string]string{
	".html":         `<p class="kind">wavetank `,
	"." + formatSVG: `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="`,
	"." + formatPDF: "/ModDate (D:19700101000000)",
}

// CheckReplaceable returns an error if path exists and is not a report or a figure that wavetank wrote. An empty file is replaceable.
func CheckReplaceable(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}

	errForeign := fmt.Errorf("%s exists and was not written by wavetank, so it is not overwritten", path)
	if !info.Mode().IsRegular() {
		return errForeign
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	marker, isKnownFormat := markerByExtension[filepath.Ext(path)]
	if len(content) > 0 && (!isKnownFormat || !bytes.Contains(content, []byte(marker))) {
		return errForeign
	}
	return nil
}

// replaceGeneratedFile writes a report or a figure, unless that would overwrite a file of the user's.
func replaceGeneratedFile(path string, content []byte) error {
	if err := CheckReplaceable(path); err != nil {
		return err
	}
	return trace.WriteFile(path, content)
}
