package blockfile

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// BenchmarkRead reads 100,000 blocks in each format.
func BenchmarkRead(b *testing.B) {
	for _, format := range []struct{ name, header, row, timeLayout string }{
		{
			name: "CSV", timeLayout: time.DateTime,
			header: "height,time,bits,difficulty,miner\n", row: "%d,%s,0x1b0404cb,16307.4209,pool%d\n",
		},
		{
			name: "JSONL", timeLayout: time.RFC3339,
			row: `{"height":%d,"time":%q,"bits":"1b0404cb","difficulty":16307.4209,"miner":"pool%d"}` + "\n",
		},
		{
			name: "localized", timeLayout: "1/2/2006 3:04:05 PM",
			header: "height,time,difficulty,miner\n", row: `%d,%q,"16,307.42",pool%d` + "\n",
		},
	} {
		var text strings.Builder
		text.WriteString(format.header)
		for height := range int64(100_000) {
			fmt.Fprintf(&text, format.row, height, time.Unix(15e8+600*height, 0).UTC().Format(format.timeLayout), height%10)
		}

		b.Run(format.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := parseListText(text.String()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
