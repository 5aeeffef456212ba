package blockfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// A list of two blocks. The bits 0x1b0404cb are the standard example of Bitcoin's difficulty, 16307.420938523983.
const (
	headerRow = "height,time,bits,miner\n"
	firstRow  = "1000,1740787200,0x1b0404cb,Pool A\n"
	secondRow = "1001,1740787800,0x1d00ffff,\n"
	validCSV  = headerRow + firstRow + secondRow
)

// readTexts writes contents to temporary files named list0, list1 and so on, and calls Read on them.
func readTexts(t *testing.T, columnOverrides map[string]string, contents ...string) (*List, error) {
	t.Helper()
	var paths []string
	for i, content := range contents {
		paths = append(paths, testenv.WriteTempFile(t, fmt.Sprint("list", i), content))
	}
	return Read(paths, columnOverrides)
}

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("error = %.300v, expected it to contain %q", err, expected)
	}
}

func TestReadReturnsSameBlocksForEveryFormat(t *testing.T) {
	expected := []string{"1000 1740787200 16307.42094 Pool A", "1001 1740787800 1.00000 unknown"}
	filesByCase := map[string][]string{
		"plain CSV":          {validCSV},
		"gzip":               {testenv.CompressGzip(validCSV)},
		"newest first":       {headerRow + secondRow + firstRow},
		"overlapping files":  {headerRow + secondRow, validCSV},
		"concatenated files": {headerRow + firstRow + headerRow + secondRow},
		"CRLF with BOM and title": {
			"\ufeffsep=,\r\nMy blocks\r\n\r\n" + strings.ReplaceAll(headerRow+firstRow+",,,\n"+secondRow, "\n", "\r\n"),
		},
		"CR line ends":           {strings.ReplaceAll(validCSV, "\n", "\r")},
		"CR line ends with tabs": {strings.NewReplacer("\n", "\r", ",", "\t").Replace(validCSV)},
		"decimal comma": {
			"Block Height;Time (UTC);Difficulty;Pool Name\n" +
				"1.000;2025-03-01 00:00:00;16.307,420939;Pool A\n" +
				"1.001;2025-03-01 00:10:00;1;Unknown\n",
		},
		"thousands commas": {
			"height,time,difficulty,miner\n" +
				"\"1,000\",1740787200000,\"16,307.420939\",Pool A\n" +
				"\"1,001\",1740787800000,1,n/a\n",
		},
		"database dump": {
			"id\thash\ttime\tbits\tnote\tguessed_miner\n" +
				"1000\tab\t2025-03-01 00:00:00\t453248203\t\"open\tPool A\n" +
				"1001\tcd\t2025-03-01 00:10:00\t486604799\t\t\\N\n",
		},
		"hexadecimal without prefix, times with zone": {
			headerRow + "1000,2025-03-01T01:00:00+01:00,1b0404cb,Pool A\n1001,2025-03-01T00:10:00Z,1D00FFFF,\n",
		},
		"JSONL": {
			`{"id":"ab","height":1000,"timestamp":1740787200,"bits":"1b0404cb","pool":"Pool A"}` + "\n\n" +
				`{"bits":486604799,"timestamp":"0x67c25058","height":1001,"pool":null}`,
		},
		"concatenated files with different headers": {
			"\ufeff" + headerRow + firstRow + "\ufeffMiner,Bits,Time,Height\n,0x1d00ffff,1740787800,1001\n",
		},
		"bits with thousands commas": {
			"Blockno,DateTime (UTC),Bits,Relayed By\n" +
				"1000,2025-03-01 0:00:00,\"453,248,203\",Pool\u00a0A\n" +
				"1001,2025-03-01 0:10:00,486604799.0,\n",
		},
		"API pages": {
			`[{"id":"cd","height":1001,"timestamp":1740787800,"bits":486604799,"extras":{"pool":{"id":0,"name":"Unknown"}}}]` +
				"[\r\n {\r\n  \"height\": 1000,\r\n" +
				`"timestamp": 1740787200, "bits": 453248203, "tx": [{"time": 1}], "extras": {"pool": {"name": "Pool A"}}}` +
				"\r\n][]",
		},
		"thousands point that a later row resolves": {
			"height;time;difficulty;miner\n1001;1740787800;1,000;\n1000;1740787200;16.307,420939;Pool A\n",
		},
		"bits with an exponent": {headerRow + "1000,1740787200,4.532482030e+08,Pool A\n" + secondRow},
		"compact dates":         {headerRow + "1000,202503010000,1b0404cb,Pool A\n1001,202503010010,1d00ffff,\n"},
		"date and time in two columns": {
			"height,time,date,bits,miner\n1000,0:00:00,2025-03-01,1b0404cb,Pool A\n1001,12:10 AM,1 Mar 2025,1d00ffff,\n",
		},
		"prefixed column names": {
			"block_number,block_total_difficulty,block_difficulty,block_miner,block_timestamp\n" +
				"1000,5,16307.420939,Pool A,1740787200\n1001,6,1,,1740787800\n",
		},
		"duplicate unused column": {"id,id," + headerRow + "a,b," + firstRow + "c,d," + secondRow},
		"one algorithm":           {"algo," + headerRow + "X11," + firstRow + "x11," + secondRow},
		"JSON-RPC responses": {
			`{"id":8,"result":{"number":"0x3e8","timestamp":"0x67c24e00","bits":"1b0404cb","miner":"Pool A"}}` + "\n" +
				`{"result":{"number":"0x3e9","timestamp":"0x67c25058","difficulty":"0x1","bits":"1d00ffff"},"id":9}`,
		},
		"JSON-RPC response with a list": {
			`{"result":{"credits":0,"headers":[{"height":1000,"timestamp":1740787200,"bits":453248203,"pool_slug":"Pool A"},` +
				`{"height":1001,"timestamp":5,"bits":486604799,"orphan_status":true},` +
				`{"height":1001,"timestamp":1740787800,"bits":486604799,"orphan_status":false}],"status":"OK"}}`,
		},
		"JSONL with a comment and a fence": {
			"// two blocks\n```json\n" + `{"height":1000,"time":1740787200,"bits":453248203,"pool":"Pool A"}` + "\n" +
				`{"height":1001,"time":1740787800,"bits":486604799}` + "\n```\n",
		},
		"invalid bits with valid difficulty": {
			"height,time,bits,difficulty,miner\n1000,1740787200,1.8E+07,16307.420939,Pool A\n1001,1740787800,,1,\n",
		},
	}

	for name, files := range filesByCase {
		t.Run(name, func(t *testing.T) {
			list, err := readTexts(t, nil, files...)
			if err != nil {
				t.Fatal(err)
			}

			var actual []string
			for _, block := range list.Blocks {
				actual = append(actual, fmt.Sprintf("%d %.0f %.5f %s", block.Height, block.TimeSeconds, block.Difficulty, block.Miner))
			}
			if !slices.Equal(actual, expected) {
				t.Errorf("blocks = %q, expected %q", actual, expected)
			}
			if !list.HasHeights || !list.HasMiners {
				t.Errorf("HasHeights = %t and HasMiners = %t, expected both to be true", list.HasHeights, list.HasMiners)
			}
		})
	}
}

func TestReadErrorNamesLocationAndCause(t *testing.T) {
	filesByExpectedError := map[string][]string{
		`list0:3: "Total,1" is a summary`:         {headerRow + firstRow + "Total,1\n"},
		"list0: is empty":                         {"\n"},
		"there are no blocks":                     {headerRow},
		"needs a time column":                     {"height,miner\n1,a\n"},
		`list0:3: the time "soon"`:                {headerRow + firstRow + "1001,soon,0x1d00ffff,a\n"},
		"may have the day or the month first":     {headerRow + "1,01/02/2025 10:00,0x1d00ffff,a\n"},
		`list0:2: the bits "7" is not a compact`:  {headerRow + "1,5,7,a\n"},
		"decimal comma or a thousands comma":      {"time;difficulty\n5;1,234\n"},
		`the difficulty "0" is not from`:          {"time,difficulty\n5,0\n"},
		"give different blocks for height 1000":   {headerRow + firstRow + "1000,1740787201,0x1b0404cb,b\n"},
		"list0:2: the row has 5 cells":            {headerRow + "1,5,0x1d00ffff,Pool, Inc\n"},
		"list0:2: extraneous or missing":          {headerRow + "1,5,0x1d00ffff,\"Pool\n" + secondRow},
		`two columns are named "time"`:            {"time,time,bits\n"},
		"list0:2: the JSON is truncated":          {`{"time":1,"difficulty":1}` + "\n" + `{"time":2,"diffi`},
		`list0:4: the difficulty "x"`:             {"[\n{\"time\":1,\"diff\":1},\n\n{\"time\":2,\n\"diff\":\"x\"}]"},
		"list0:1: the JSON is truncated":          {`[{"time":1,"diff":1}`},
		"extract them":                            {`{"chain":[{"time":1,"diff":1}]}`},
		"is a zip archive":                        {"PK\x03\x04\x14\x00\r\x00\n"},
		"longer than the limit of 256":            {headerRow + "1,5,0x1d00ffff," + strings.Repeat("x", 257)},
		"list1:2 repeats":                         {"time,diff\n100,1\n200,1\n300,1\n", "time,diff\n200,1\n300,1\n400,1\n"},
		`list0:4: the time "late"`:                {"time,bits\r1,1d00ffff\r\rlate,1d00ffff\r"},
		"list0: has no header row":                {firstRow + secondRow},
		`list0:3: the list mixes the algorithms`:  {"time,diff,pow_algo\n1,900,sha256d\n2,4,scrypt\n"},
		`the orphan "maybe" is not true or false`: {"time,diff,is_orphan\n1,1,maybe\n"},
		"every block is marked as an orphan":      {"time,diff,is_orphan\n1,1,1\n"},
		"gzip data is truncated":                  {testenv.CompressGzip(validCSV)[:60]},
		"all blocks need bits, or all a":          {headerRow + firstRow, "height,time,difficulty\n1001,1740787800,1\n"},
		"cannot be ordered among those":           {headerRow + firstRow, "time,bits\n1740787800,1d00ffff\n"},
		"rows must be in chain order":             {"time,diff\n1,1\n90000,1\n5,1\n"},
		"no row ends within the limit of 1 MiB":   {testenv.CompressGzip(headerRow + strings.Repeat("x", 2<<20))},
	}
	for expectedError, files := range filesByExpectedError {
		_, err := readTexts(t, nil, files...)
		assertErrorContains(t, err, expectedError)
	}
}

func TestReadRejectsInvalidColumnOverrides(t *testing.T) {
	for _, testCase := range []struct {
		columnOverrides map[string]string
		expectedError   string
	}{
		{columnOverrides: map[string]string{"pool": "x"}, expectedError: `there is no field "pool"`},
		{columnOverrides: map[string]string{"miner": "who"}, expectedError: `no column "who" for the miner`},
	} {
		_, err := readTexts(t, testCase.columnOverrides, headerRow+firstRow)
		assertErrorContains(t, err, testCase.expectedError)
	}
}

func TestReadOmitsOrphans(t *testing.T) {
	for _, columnAndValues := range [][3]string{
		{"is_orphan", "True", "False"}, {"stale", "1", ""}, {"main_chain", "f", "t"},
		{"Status", "Orphaned", "ok"}, {"confirmations", "-1", "1"},
	} {
		text := fmt.Sprintf("height,time,diff,%s\n7,100,1,%s\n7,110,1,%s\n", columnAndValues[0], columnAndValues[1], columnAndValues[2])
		list, err := readTexts(t, nil, text)
		if err != nil || len(list.Blocks) != 1 || list.Blocks[0].TimeSeconds != 110 || list.OrphanCount != 1 {
			t.Errorf("Read(%q) = %+v, %v; expected the block at time 110, and one orphan", text, list, err)
		}
	}
}

// twelveHourCSV has 12-hour times without AM and PM.
const twelveHourCSV = "height,time,diff\n1,2025-03-01 12:55:00,1\n2,2025-03-01 01:05:00,1\n"

func TestReadRejectsAmbiguousLists(t *testing.T) {
	for _, testCase := range []struct{ text, expectedError string }{
		{
			text:          "time;diff\n1;1.061\n2;984\n",
			expectedError: `list0:2: the difficulty "1.061" is next to 984, so it may have a thousands separator`,
		},
		{text: "time;diff\n1;61,5\n2;1.070\n", expectedError: `list0:3: the difficulty "1.070" may have a decimal point`},
		{text: "time,diff\n13/2/2025,1\n2/14/2025,1\n", expectedError: `list0:3: the time "2/14/2025" has the day and`},
		{text: "time,diff\n20250301,1\n20250302,1\n", expectedError: "list0:2: the time 20250301 and all others may be dates"},
		{text: "time,diff\n2025030123,1\n2025030200,1\n", expectedError: "may be dates without separators"},
		{text: "time,diff\n2503012355,1\n2503020004,1\n", expectedError: "may be dates without separators"},
		{text: "time,diff\n45717.25,1\n45717.26,1\n", expectedError: "may be a spreadsheet's serial dates"},
		{text: "height,time,diff\n#REF!,1,1\n", expectedError: `the height "#REF!"`},
		{text: twelveHourCSV, expectedError: "all hours are from 1 to 12"},
		{text: "height,time,diff\n#885784,1,1\n", expectedError: "a row that starts with # is a comment"},
	} {
		_, err := readTexts(t, nil, testCase.text)
		assertErrorContains(t, err, testCase.expectedError)
	}
}

func TestReadAcceptsListsWhoseContextResolvesAmbiguity(t *testing.T) {
	for _, text := range []string{
		"time,diff\n1,1.061\n2,0.984\n3,1\n4,1.000\n5,512.250\n",
		"time,diff,bits\n1,1.061,1d00ffff\n2,984,1d00ffff\n",
		twelveHourCSV + "3,2025-03-01 13:15:00,1\n", // a 24-hour clock with one wrong time, which the audit excludes
	} {
		if _, err := readTexts(t, nil, text); err != nil {
			t.Errorf("Read(%q) failed: %v", text, err)
		}
	}
}

// The dump's difficulties are computed from its bits, and the CSV file's are read from its difficulty column.
func TestReadBlockchairDumpMatchesCSVExport(t *testing.T) {
	dumpPath := testenv.RequireSharedFile(t, "data/blocks/blockchair_bitcoin_blocks_20250301.tsv")
	dumpList, err := Read([]string{dumpPath}, nil)
	if err != nil {
		t.Fatal(err)
	}
	csvPath := testenv.RequireSharedFile(t, "data/blocks/btc_2025-03.csv")
	csvList, err := Read([]string{csvPath}, map[string]string{"bits": ""})
	if err != nil {
		t.Fatal(err)
	}

	if len(dumpList.Blocks) != 144 {
		t.Fatalf("the dump has %d blocks, expected 144", len(dumpList.Blocks))
	}
	for i, actual := range dumpList.Blocks {
		expected := csvList.Blocks[i]
		relativeError := math.Abs(actual.Difficulty/expected.Difficulty - 1)
		if actual.Height != expected.Height || actual.TimeSeconds != expected.TimeSeconds || relativeError > 1e-12 {
			t.Fatalf("block %d = %+v, expected %+v", i, actual, expected)
		}
	}
}
