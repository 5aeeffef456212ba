package shell

import (
	"regexp"
	"strings"
)

// safeWordPattern matches text that a shell does not split or expand. It excludes a leading =, which zsh expands.
var safeWordPattern = regexp.MustCompile(`^[\w%+,./:@-][\w%+,./:=@-]*$`)

// QuoteWord returns text as one shell word, in single quotes if it needs them.
func QuoteWord(text string) string {
	if safeWordPattern.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// QuotePath is [QuoteWord] for a file path. It prefixes ./ to a path that starts with a hyphen, so that it is not parsed as a flag.
func QuotePath(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return QuoteWord(path)
}
