package votefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func compareNames(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

// normalizeName removes the differences in letter case, spacing, invisible characters and Unicode normalization from name.
func normalizeName(name string) string {
	return strings.Map(func(character rune) rune {
		if unicode.IsSpace(character) || !unicode.IsGraphic(character) {
			return -1
		}
		return unicode.ToLower(character)
	}, norm.NFKC.String(name))
}

// validateDistinctNames returns an error, which starts with a line number, if two names are equal under normalizeName and share no round.
// Two spellings of one validator would otherwise look like one that leaves and another that joins.
func (t *Table) validateDistinctNames() error {
	firstNameIndexByNormalizedName := map[string]int{}
	for nameIndex, node := range t.nodeByNameIndex {
		normalizedName := normalizeName(t.Names[node])
		firstNameIndex, isKnown := firstNameIndexByNormalizedName[normalizedName]
		if !isKnown {
			firstNameIndexByNormalizedName[normalizedName] = nameIndex
			continue
		}

		hasBoth := func(round tableRound) bool { return t.hasRow(round, nameIndex) && t.hasRow(round, firstNameIndex) }
		if !slices.ContainsFunc(t.rounds, hasBoth) {
			return fmt.Errorf("%d: the validator %+.60q resembles %+.60q on line %d, and they share no round; "+
				"use one spelling for one validator, or rename one of them",
				t.findFirstLine(nameIndex), t.Names[node], t.Names[t.nodeByNameIndex[firstNameIndex]], t.findFirstLine(firstNameIndex))
		}
	}
	return nil
}

func (t *Table) hasRow(round tableRound, nameIndex int) bool {
	_, found := slices.BinarySearchFunc(round.rowIndexes, nameIndex, func(rowIndex int32, nameIndex int) int {
		return cmp.Compare(t.getRowNode(rowIndex), t.nodeByNameIndex[nameIndex])
	})
	return found
}

func (t *Table) findFirstLine(nameIndex int) uint32 {
	return t.rows[slices.IndexFunc(t.rows, func(row voteRow) bool { return int(row.nameIndex) == nameIndex })].line
}
