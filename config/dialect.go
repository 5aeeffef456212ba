package config

// This file rewrites the parts of YAML 1.2 and of JSON that the YAML parser rejects. Every value keeps its line.

import (
	"encoding/json/jsontext"
	"regexp"
	"strconv"
)

var (
	// versionDirectivePattern matches a document's start through a %YAML 1.2 directive, and captures all of it but the last digit.
	versionDirectivePattern = regexp.MustCompile(`\A((?:\s*[#%].*\n)*?\s*%YAML[ \t]+1\.)2\b`)
	jsonStringPattern       = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// convertToYAML11 returns text, which is YAML or JSON, in the syntax of YAML 1.1.
func convertToYAML11(text []byte) []byte {
	if jsontext.Value(text).IsValid() {
		return jsonStringPattern.ReplaceAllFunc(text, requoteJSONString)
	}
	// The versions differ mainly in the types of plain scalars, and here the key decides the type.
	return versionDirectivePattern.ReplaceAll(text, []byte("${1}1"))
}

// requoteJSONString converts a valid JSON string to a YAML string, which has Go's escapes and no surrogate pairs.
func requoteJSONString(quoted []byte) []byte {
	unquoted, _ := jsontext.AppendUnquote(nil, quoted) // cannot fail in valid JSON
	return strconv.AppendQuote(nil, string(unquoted))
}
