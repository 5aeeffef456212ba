package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// slashCommentRemedy is the message for a comment in the style of JavaScript, which some editors allow in JSON.
const slashCommentRemedy = "// and /* do not start a comment in a scenario; use # instead"

var (
	tabIndentPattern     = regexp.MustCompile(`^ *\t`)
	slashCommentPattern  = regexp.MustCompile(`(?m)^([^#\n]*[ \t])?/[/*]`)
	documentStartPattern = regexp.MustCompile(`(?m)^---`)
	directivePattern     = regexp.MustCompile(`(?m)^%YAML`)
)

// explainSyntaxError converts an error of the YAML parser into [Problems] that give the line and the likely cause.
func explainSyntaxError(source string, text []byte, err error) error {
	position := sourcePosition{source: source, line: findNonTextLine(text)}
	if position.line > 0 {
		return newPositionError(position, "the line is not text in UTF-8; save the file in that encoding")
	}
	position.line = 1
	loadError, isLoadError := errors.AsType[*yaml.LoadError](err)
	if !isLoadError {
		return newPositionError(position, "not valid YAML: %v", err)
	}
	position.line = max(loadError.Mark.Line, 1)
	return newPositionError(position, "%s", describeLoadError(loadError, text))
}

// describeLoadError returns the message for an error of the parser in text, with a remedy for the common mistakes.
func describeLoadError(loadError *yaml.LoadError, text []byte) string {
	cause := loadError.Message
	message := "not valid YAML: " + cause
	if contextLine := loadError.ContextMark.Line; contextLine > 0 && contextLine != loadError.Mark.Line {
		message += fmt.Sprintf(" %s that starts on line %d", loadError.ContextMsg, contextLine)
	}
	hasCause := func(fragment string) bool { return strings.Contains(cause, fragment) }
	line := findLine(text, loadError.Mark.Line)

	switch {
	case bytes.HasPrefix(line, []byte("```")):
		return "the line is a Markdown code fence; remove it"
	case directivePattern.Match(text) && !documentStartPattern.Match(text):
		return "a %YAML directive needs a line with --- after it"
	case tabIndentPattern.Match(line) && (hasCause("tab character") || hasCause("cannot start any token")):
		return "the line is indented with a tab; YAML needs spaces"
	case hasCause("escape") || hasCause("hexadecimal"):
		return message + "; in double quotes a backslash escapes, so write a path with forward slashes"
	case slashCommentPattern.Match(text):
		return message + "; " + slashCommentRemedy
	case hasCause("expected key") || hasCause("mapping values") || hasCause("'-' indicator") || hasCause("expected ':'"):
		return message + "; check that the keys of a section have the same indentation, and that a colon and a space follow each"
	}
	return message
}

// findLine returns the line of text that has the given number, from 1, or nil if there is none.
func findLine(text []byte, lineNumber int) []byte {
	for line := range bytes.Lines(text) {
		lineNumber--
		if lineNumber == 0 {
			return line
		}
	}
	return nil
}

// findNonTextLine returns the number of the first line that contains invalid UTF-8 or a control character other than white space, or 0.
func findNonTextLine(text []byte) int {
	isNonText := func(character rune) bool { return unicode.IsControl(character) && !unicode.IsSpace(character) }
	lineNumber := 0
	for line := range bytes.Lines(text) {
		lineNumber++
		if !utf8.Valid(line) || bytes.ContainsFunc(line, isNonText) {
			return lineNumber
		}
	}
	return 0
}
