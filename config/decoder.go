package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxSelectedNodes is the maximum total of the nodes that all selections of a document name.
const MaxSelectedNodes = 10_000_000

// Decoder is the state of decoding one document. It continues after a problem, so that all problems are reported at once.
type Decoder struct {
	// target is a pointer to the root section.
	target any
	// documentPath names the document, to whose directory paths are relative.
	documentPath string
	// consensus is empty if the document's own is invalid. Then no key is rejected for its `only` tag.
	consensus string
	// features are those of the consensus, for the `or_with` tags.
	features []string
	// positionByPath has an entry for each key path that the document sets, and for the root, whose path is empty.
	positionByPath    map[string]sourcePosition
	problems          Problems
	selectedNodeCount int
}

// Err returns the recorded [Problems] in order of line, or nil if there are none.
func (d *Decoder) Err() error {
	if len(d.problems) == 0 {
		return nil
	}
	compareLines := func(a, b Problem) int { return cmp.Compare(a.position.line, b.position.line) }
	return Problems(slices.SortedStableFunc(slices.Values(d.problems), compareLines))
}

// DocumentPath returns the path that the document was parsed with.
func (d *Decoder) DocumentPath() string { return d.documentPath }

// IsFull reports whether the decoder has reached a limit and records no more problems.
// From then on, [Decoder.HasProblem] may be false for an invalid key.
func (d *Decoder) IsFull() bool {
	return len(d.problems) >= MaxProblems || d.selectedNodeCount > MaxSelectedNodes
}

// IsKeySet reports whether the document sets a key path.
func (d *Decoder) IsKeySet(path string) bool {
	_, isSet := d.positionByPath[path]
	return isSet
}

// HasProblem reports whether a problem is recorded for a key path, or for a key below it.
func (d *Decoder) HasProblem(path string) bool {
	return slices.ContainsFunc(d.problems, func(p Problem) bool { return p.Key == path || strings.HasPrefix(p.Key, path+".") })
}

// AddKeyError records err, from the validation of the section at path. err may be nil, a [KeyError], or several joined errors.
// Each is recorded at the line of its key, or else of the nearest ancestor that the document sets. A key keeps only its first problem.
func (d *Decoder) AddKeyError(path string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			d.AddKeyError(path, inner)
		}
		return
	}
	if keyError, ok := errors.AsType[*KeyError](err); ok {
		d.AddKeyError(JoinKey(path, keyError.Key), keyError.Err)
		return
	}
	if err == nil || d.HasProblem(path) {
		return
	}

	ancestor := path
	for !d.IsKeySet(ancestor) {
		ancestor = ancestor[:max(strings.LastIndex(ancestor, "."), 0)]
	}
	d.addProblem(d.positionByPath[ancestor], path, "%v", err)
}

func (d *Decoder) addProblem(position sourcePosition, path, format string, args ...any) {
	if !d.IsFull() {
		d.problems = append(d.problems, Problem{position: position, Key: path, Message: fmt.Sprintf(format, args...)})
	}
}
