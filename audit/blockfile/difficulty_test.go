package blockfile

import (
	"fmt"
	"testing"
)

// formatListWithBits returns two blocks with the listed difficulties, whose bits have the difficulties 1 and 1.6.
func formatListWithBits(firstDifficulty, secondDifficulty string) string {
	return fmt.Sprintf("time,bits,difficulty\n1,1d00ffff,%s\n2,1d00a000,%s\n", firstDifficulty, secondDifficulty)
}

func TestReadAcceptsDifficultiesThatAreScaledOrRoundedBits(t *testing.T) {
	for _, difficulties := range [][2]string{{"1.0001", "1.6"}, {"8192.12", "13107.2"}, {"1", "2"}, {"1", "1"}, {"4.3E+09", "6.9E+09"}} {
		list, err := readTexts(t, nil, formatListWithBits(difficulties[0], difficulties[1]))
		if err != nil || list.Blocks[1].Difficulty != float64(0xffff)/0xa000 {
			t.Errorf("difficulties %q: Read = %+v, %v; expected the difficulty of the bits", difficulties, list, err)
		}
	}
}

func TestReadRejectsBitsThatContradictDifficulty(t *testing.T) {
	for _, difficulties := range [][2]string{{"1601", "1001"}, {"1001", "1001"}, {"1001", "1651"}} {
		text := formatListWithBits(difficulties[0], difficulties[1])
		_, err := readTexts(t, nil, text)
		assertErrorContains(t, err, "the bits contradict the difficulty")

		list, err := readTexts(t, map[string]string{"bits": ""}, text)
		if err != nil || fmt.Sprint(list.Blocks[0].Difficulty) != difficulties[0] {
			t.Errorf("difficulties %q without bits: Read = %+v, %v; expected the listed difficulty", difficulties, list, err)
		}
	}
}

func TestReadRejectsBitsThatEncodeDifficulty(t *testing.T) {
	_, err := readTexts(t, nil, "time,nBits\n1,0x06123456\n")
	assertErrorContains(t, err, "list0:2: the bits encode a target too small to mine")
}
