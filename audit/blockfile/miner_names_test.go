package blockfile

import (
	"slices"
	"testing"
)

// assertMinerNames reads text as a block list, and compares the miners of its blocks with expected.
func assertMinerNames(t *testing.T, text string, expected []string) {
	t.Helper()
	list, err := readTexts(t, nil, text)
	if err != nil {
		t.Fatal(err)
	}

	var actual []string
	for _, block := range list.Blocks {
		actual = append(actual, block.Miner)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("miners = %q, expected %q", actual, expected)
	}
}

func TestMinerNamesStayDistinct(t *testing.T) {
	// The first two names are Chinese, as Excel saves them in the code page GBK.
	const text = "pool,time,diff\n\xb1\xd2\xd3\xa1,1,1\n\xd3\xe3\xb3\xd8,2,1\n#1 Pool,3,1\n# a comment\nCaf\u00e9,4,1\nCAFE\u0301,5,1\n"
	assertMinerNames(t, text, []string{`\xb1\xd2\u04e1`, `\xd3\xe3\xb3\xd8`, "#1 Pool", "Café", "Café"})
}

func TestMinerNamesIgnoreSpacesAndZeroWidthCharacters(t *testing.T) {
	const text = "time,diff,pool\n1,1,AntPool\n2,1,Ant Pool\n3,1,\u200eantpool\u200b\n4,1,Unknown Pool\n5,1,AntPool 2\n6,1,\uff21ntPool.\n"
	assertMinerNames(t, text, []string{"AntPool", "AntPool", "AntPool", "unknown", "AntPool 2", "AntPool"})
}
