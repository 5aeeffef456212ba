package blockfile

import (
	"encoding/json/v2"
	"fmt"
	"math"
	"strings"
	"testing"
)

// parseListText reads text as the content of a single file.
func parseListText(text string) (*List, error) {
	r, err := newListReader([]string{"list"}, nil)
	if err != nil {
		return nil, err
	}
	if err := r.schema.Read("list", strings.NewReader(text), r.addRecord); err != nil {
		return nil, err
	}
	if err := r.finishFile(); err != nil {
		return nil, err
	}
	return r.buildList()
}

func hasValidFields(block Block) bool {
	isDifficultyValid := block.Difficulty > 0 && !math.IsInf(block.Difficulty, 0)
	isTimeValid := block.TimeSeconds >= 0 && block.TimeSeconds <= maxTimeSeconds+1
	return isDifficultyValid && isTimeValid && block.Miner != ""
}

// FuzzRead checks that every accepted input gives valid blocks in order of height, which are unchanged by a round trip through JSON.
func FuzzRead(f *testing.F) {
	f.Add(validCSV)
	f.Add("Title\nBlock;Date;Difficulty;Pool\n1.000;2025-03-01 00:00:00;16.307,42;A\n1.001;Mar 1, 2025 1:10:00 PM;1;a\n")
	f.Add("time\tbits\n2025-03-01T01:00:00+01:00\t453248203\nSat, 01 Mar 2025 00:10:00 GMT\t1d00ffff\n")
	f.Add(`[{"height":7,"time":1740787200000,"difficulty":"0x10","pool":{"name":"A"}},` + "\n" +
		`{"height":6,"time":5,"difficulty":1}] {"height":8,"time":9,"diff":2}`)

	f.Fuzz(func(t *testing.T, text string) {
		list, err := parseListText(text)
		if err != nil {
			return
		}

		var encoded strings.Builder
		for i, block := range list.Blocks {
			if !hasValidFields(block) || i > 0 && block.Height <= list.Blocks[i-1].Height {
				t.Fatalf("block %d = %+v, expected valid fields and a height above the previous block's", i, block)
			}
			if len(block.Miner) > maxCellBytes { // Escaping invalid UTF-8 has made the name too long to read again.
				return
			}
			quotedMiner, err := json.Marshal(block.Miner)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintf(&encoded, `{"height":%d,"time":%v,"difficulty":%v,"miner":%s}`,
				block.Height, block.TimeSeconds, block.Difficulty, quotedMiner)
		}

		decoded, err := parseListText(encoded.String())
		if err != nil {
			t.Fatalf("reading %s failed: %v", &encoded, err)
		}
		if len(decoded.Blocks) != len(list.Blocks) {
			t.Fatalf("%s has %d blocks, expected %d", &encoded, len(decoded.Blocks), len(list.Blocks))
		}
		for i, actual := range decoded.Blocks {
			expected := list.Blocks[i]
			if actual.Height != expected.Height || !haveSameFingerprint(actual, expected) {
				t.Fatalf("block %d after the round trip = %+v, expected %+v", i, actual, expected)
			}
		}
	})
}
