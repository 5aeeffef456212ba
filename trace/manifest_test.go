package trace

import (
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestFindFormatVersionReadsRedteamResult(t *testing.T) {
	for content, expected := range map[string]int{`{"attacker": "a"}`: 1, `{"format_version": 2}`: 2, `truncated`: 0} {
		directory := filepath.Dir(testenv.WriteTempFile(t, RedteamResultFile, content))
		if actual := FindFormatVersion(directory); actual != expected {
			t.Errorf("FindFormatVersion with the result %s = %d, expected %d", content, actual, expected)
		}
	}
}
