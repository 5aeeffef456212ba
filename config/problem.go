package config

import (
	"fmt"
	"strings"
)

// MaxProblems limits the problems that are reported, since a file that is not a scenario has one on every line.
const MaxProblems = 100

// sourcePosition is where a value was written: a line of a file, or a flag.
type sourcePosition struct {
	source string
	// line starts at 1, and is 0 for a flag.
	line int
}

// Problem is one error in a document.
type Problem struct {
	position sourcePosition
	// Key is the key path that the problem concerns, or empty.
	Key     string
	Message string
}

// Position returns the file or flag that contains the problem, and the line, which is 0 for a flag.
func (p Problem) Position() (source string, line int) { return p.position.source, p.position.line }

func (p Problem) Error() string {
	text := p.position.source
	if p.position.line > 0 {
		text += fmt.Sprintf(":%d", p.position.line)
	}
	if p.Key != "" {
		text += ": " + p.Key
	}
	return text + ": " + p.Message
}

// Problems is the error of an invalid document. It lists all problems that were found.
type Problems []Problem

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.Error()
	}
	return strings.Join(lines, "\n")
}

// newPositionError returns [Problems] with one problem that concerns no key.
func newPositionError(position sourcePosition, format string, args ...any) error {
	return Problems{{position: position, Message: fmt.Sprintf(format, args...)}}
}

// TruncateText shortens a user's text to 60 characters, for use in a message.
func TruncateText(text string) string {
	const maxLength, ellipsis = 60, "..."
	runes := []rune(text)
	if len(runes) <= maxLength {
		return text
	}
	return string(runes[:maxLength-len(ellipsis)]) + ellipsis
}
