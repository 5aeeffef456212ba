package blockfile

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// unknownMinerKeys contains the results of normalizeMinerName that denote an unknown miner.
var unknownMinerKeys = map[string]bool{
	"": true, UnknownMiner: true, "unknownpool": true, "unknownminer": true, "other": true, "others": true,
	`\n`: true, "null": true, "none": true, "nan": true, "na": true, "n/a": true, "#n/a": true, "-": true, "?": true,
	"true": true, "false": true,
}

// minerNameTable maps all spellings of a miner's name, which may differ in case and spacing, to the first one.
type minerNameTable struct {
	// canonicalNames is keyed by normalized name and, as a cache, by cell text.
	canonicalNames map[string]string
	// distinctCount is the number of canonical names other than UnknownMiner.
	distinctCount int
}

// resolveName returns the canonical name for the text of a miner cell, and adds the name to the table if it is new.
func (t *minerNameTable) resolveName(cellText string) string {
	if name, isCached := t.canonicalNames[cellText]; isCached {
		return name
	}

	cellText = strings.Clone(cellText) // A substring would keep its whole row in memory.
	displayName := formatMinerName(cellText)
	key := normalizeMinerName(displayName)

	name, isKnown := t.canonicalNames[key]
	switch {
	case unknownMinerKeys[key]:
		name = UnknownMiner
	case !isKnown:
		name = displayName
		t.distinctCount++
	}
	t.canonicalNames[cellText] = name
	t.canonicalNames[key] = name
	return name
}

// formatMinerName returns text in Unicode normalization form C, with single spaces between its words.
// It escapes invalid UTF-8. Replacement characters would merge all names of equal length in a code page such as GBK.
func formatMinerName(text string) string {
	if !utf8.ValidString(text) {
		text = strings.Trim(strconv.QuoteToASCII(text), `"`)
	}
	return strings.Join(strings.Fields(norm.NFC.String(text)), " ")
}

// normalizeMinerName converts name to lower case, and removes a final period, spaces and the zero-width characters of web pages.
func normalizeMinerName(name string) string {
	return strings.Map(func(char rune) rune {
		if unicode.IsSpace(char) || unicode.Is(unicode.Cf, char) {
			return -1
		}
		return unicode.ToLower(char)
	}, strings.TrimSuffix(norm.NFKC.String(name), "."))
}
