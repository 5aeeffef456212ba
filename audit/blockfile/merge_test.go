package blockfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// formatListWithoutHeights returns a CSV file with one block for each of the space-separated times. All have difficulty 1.
func formatListWithoutHeights(times string) string {
	return "time,diff\n" + strings.ReplaceAll(times, " ", ",1\n") + ",1\n"
}

func TestReadKeepsRowOrderWithoutHeights(t *testing.T) {
	columnOverrides := map[string]string{"miner": "Who", "height": ""}
	laterFile := "id,time,diff,who\nx,5000,4,b\n"
	reversedFile := "id,time,diff,who\nx,900,3,A\nx,950,2,B\nx,100,1,a\n"
	list, err := readTexts(t, columnOverrides, laterFile, reversedFile)
	if err != nil {
		t.Fatal(err)
	}
	if list.HasHeights {
		t.Fatal("HasHeights = true, expected false")
	}

	var actual []string
	for _, block := range list.Blocks {
		actual = append(actual, fmt.Sprint(block.Difficulty, block.Miner))
	}
	if expected := []string{"1A", "2b", "3A", "4b"}; !slices.Equal(actual, expected) {
		t.Errorf("difficulties and miners = %q, expected %q", actual, expected)
	}
}

func TestReadRejectsOverlappingPages(t *testing.T) {
	for _, times := range []string{"10 20 30 40 20 30 40 50", "50 40 30 20 40 30 20 10", "10 20 30 10 20 30"} {
		t.Run(times, func(t *testing.T) {
			_, err := readTexts(t, nil, formatListWithoutHeights(times))
			assertErrorContains(t, err, "pages must not overlap")
		})
	}
}

func TestReadKeepsAndCountsShortRepeats(t *testing.T) {
	for _, testCase := range []struct {
		times               string
		expectedRepeatCount int
	}{
		{times: "10 30 20 40", expectedRepeatCount: 0},
		{times: "10 20 20 30", expectedRepeatCount: 1},
		{times: "10 20 30 20 30 40", expectedRepeatCount: 2},
		{times: "10 10 10 10 10 10 20", expectedRepeatCount: 5},
		{times: "10 20 10 20 10 20 10 20", expectedRepeatCount: 6},
	} {
		t.Run(testCase.times, func(t *testing.T) {
			list, err := readTexts(t, nil, formatListWithoutHeights(testCase.times))
			if err != nil {
				t.Fatal(err)
			}
			if list.RepeatedRowCount != testCase.expectedRepeatCount {
				t.Errorf("RepeatedRowCount = %d, expected %d", list.RepeatedRowCount, testCase.expectedRepeatCount)
			}
			if expected := len(strings.Fields(testCase.times)); len(list.Blocks) != expected {
				t.Errorf("the list has %d blocks, expected %d", len(list.Blocks), expected)
			}
		})
	}
}
