package difficulty

import (
	"encoding/csv"
	"fmt"
	"math/big"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/holiman/uint256"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/internal/testenv"
)

// asertHalfLifeSeconds is the half-life of Bitcoin Cash, two days.
const asertHalfLifeSeconds = 172800

// csvRecord is one row of a CSV file, by column name.
type csvRecord map[string]string

// parseInt returns the decimal or hexadecimal integer in column, and panics if there is none.
func (r csvRecord) parseInt(column string) int64 {
	value, err := strconv.ParseInt(r[column], 0, 64)
	if err != nil {
		panic(err)
	}
	return value
}

// readDataFile returns the contents of a file in the shared data directory.
func readDataFile(t *testing.T, name string) string {
	t.Helper()
	contents, err := os.ReadFile(testenv.RequireSharedFile(t, "data/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return string(contents)
}

// readCSVRecords returns the data rows of a CSV file in the shared data directory.
func readCSVRecords(t *testing.T, name string) []csvRecord {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(readDataFile(t, name))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}

	var records []csvRecord
	for _, row := range rows[1:] {
		record := csvRecord{}
		for i, column := range rows[0] {
			record[column] = row[i]
		}
		records = append(records, record)
	}
	return records
}

// heightRange is an inclusive range of heights.
type heightRange struct{ first, last int64 }

// verifyHeaderTargets links the headers in records into chains, starting a new chain at each gap in the heights. It
// compares the target with the result of rule for each header that is in heights and has at least minAncestors
// ancestors in its chain.
func verifyHeaderTargets(t *testing.T, records []csvRecord, rule Rule, minAncestors int64, heights heightRange) (verifiedCount int) {
	t.Helper()
	var store *chain.Store
	var tip *chain.Block
	var oldestHeight int64
	for _, record := range records {
		header := chain.Header{
			Height: record.parseInt("height"),
			Time:   record.parseInt("time"),
			Target: chain.TargetOfBits(uint32(record.parseInt("bits"))),
		}
		if tip == nil || tip.Height+1 != header.Height {
			store, tip = chain.NewStore(header)
			oldestHeight = header.Height
			continue
		}

		if header.Height-oldestHeight >= minAncestors && heights.first <= header.Height && header.Height <= heights.last {
			if actual := rule.Next(tip, header.Time); actual != header.Target {
				t.Fatalf("height %d: bits = %#x, expected %#x", header.Height, actual.Bits, header.Bits)
			}
			verifiedCount++
		}
		header.Parent = tip.ID
		tip = store.InternHeader(header)
	}
	return verifiedCount
}

func TestRulesMatchRealHeaders(t *testing.T) {
	const (
		bitcoinCashFile = "difficulty/bch_477792_504999.csv"
		maxHeight       = 1e9

		// The anchor block of ASERT on Bitcoin Cash.
		anchorBits       = 0x1804dafe
		anchorHeight     = 661647
		anchorParentTime = 1605447844
	)
	allHeights := heightRange{first: 0, last: maxHeight}
	mainnetASERT := Rule{Next: func(parent *chain.Block, _ int64) chain.Target {
		lagSeconds := parent.Time - anchorParentTime - 600*(parent.Height-anchorHeight+1)
		return computeASERTTarget(anchorBits, lagSeconds, asertHalfLifeSeconds)
	}}

	for _, testCase := range []struct {
		file         string
		rule         Rule
		minAncestors int64
		heights      heightRange
		// expectedCount is the number of headers to verify. 0 means all but the first minAncestors of the file.
		expectedCount int
	}{
		{file: "difficulty/btc_822528_830592.csv", rule: new(Bitcoin).Rule(600), minAncestors: 1, heights: allHeights, expectedCount: 8064},
		{
			file: bitcoinCashFile, rule: new(EDA).Rule(600),
			minAncestors: 1, heights: heightRange{first: 478559, last: 504031}, expectedCount: 25473,
		},
		{
			file: bitcoinCashFile, rule: new(CW144).Rule(600),
			minAncestors: 1, heights: heightRange{first: 504032, last: maxHeight}, expectedCount: 968,
		},
		{file: "difficulty/bch_asert_windows.csv", rule: mainnetASERT, minAncestors: 1, heights: allHeights, expectedCount: 5110},
		{file: "blocks/dash_2015-03.csv", rule: new(DGW).Rule(150), minAncestors: 24, heights: allHeights},
		{file: "blocks/dash_2022-06a.csv", rule: new(DGW).Rule(150), minAncestors: 24, heights: allHeights},
		{file: "difficulty/monacoin_dgw3.csv", rule: new(DGW).Rule(90), minAncestors: 24, heights: allHeights, expectedCount: 7},
		{
			file: "difficulty/btg_testnet_lwma.csv", rule: (&LWMA{BlockCount: 45}).Rule(600),
			minAncestors: 46, heights: allHeights, expectedCount: 2,
		},
	} {
		t.Run(testCase.file, func(t *testing.T) {
			records := readCSVRecords(t, testCase.file)
			expected := testCase.expectedCount
			if expected == 0 {
				expected = len(records) - int(testCase.minAncestors)
			}

			actual := verifyHeaderTargets(t, records, testCase.rule, testCase.minAncestors, testCase.heights)
			t.Logf("verified %d headers", actual)
			if actual != expected {
				t.Errorf("verified %d headers, expected %d", actual, expected)
			}
		})
	}
}

func TestBitcoinMatchesEveryMainnetRetarget(t *testing.T) {
	// The file contains the first and the last header of each epoch. The rule reads no other header, so the test fills
	// the heights between them with copies.
	records := readCSVRecords(t, "difficulty/btc_epoch_boundaries.csv")
	rule := new(Bitcoin).Rule(600)
	verifiedCount := 0
	for i := 0; i+2 < len(records); i += 2 {
		epochFirst, epochLast, nextEpochFirst := records[i], records[i+1], records[i+2]
		header := chain.Header{
			Height: epochFirst.parseInt("height"),
			Time:   epochFirst.parseInt("time"),
			Target: chain.TargetOfBits(uint32(epochLast.parseInt("bits"))),
		}
		store, tip := chain.NewStore(header)
		header.Time = epochLast.parseInt("time")
		for tip.Height < epochLast.parseInt("height") {
			header.Parent = tip.ID
			header.Height = tip.Height + 1
			tip = store.InternHeader(header)
		}

		if actual := rule.Next(tip, 0).Bits; int64(actual) != nextEpochFirst.parseInt("bits") {
			t.Fatalf("height %s: bits = %#x, expected %s", nextEpochFirst["height"], actual, nextEpochFirst["bits"])
		}
		verifiedCount++
	}
	if verifiedCount != 413 {
		t.Errorf("verified %d retargets, expected 413", verifiedCount)
	}
}

func TestASERTMatchesSpecificationVectors(t *testing.T) {
	verifiedCount := 0
	for run := 1; run <= 12; run++ {
		// Each file has "## key: value" lines that describe the anchor block, and then one vector on each line.
		parameters := map[string]uint64{}
		for line := range strings.Lines(readDataFile(t, fmt.Sprintf("difficulty/aserti3-2d/run%02d", run))) {
			if key, value, found := strings.Cut(strings.Trim(line, "# \r\n"), ": "); found {
				parameters[key], _ = strconv.ParseUint(value, 0, 64)
			}

			var iteration, height uint64
			var timestamp int64
			var expectedBits uint32
			_, err := fmt.Sscanf(line, "%d %d %d %v", &iteration, &height, &timestamp, &expectedBits)
			if err != nil {
				continue
			}

			lagSeconds := timestamp - int64(parameters["anchor parent time"]) - 600*int64(height-parameters["anchor height"]+1)
			actualBits := computeASERTTarget(uint32(parameters["anchor nBits"]), lagSeconds, asertHalfLifeSeconds).Bits
			if actualBits != expectedBits {
				t.Fatalf("run %d, iteration %d: bits = %#x, expected %#x", run, iteration, actualBits, expectedBits)
			}
			verifiedCount++
		}
	}
	if verifiedCount != 14000 {
		t.Errorf("verified %d vectors, expected 14000", verifiedCount)
	}
}

// computeETCDifficulty returns the difficulty for a test vector. It uses the rule, unless the parent has uncles: the rule
// omits that term, so the function then computes the step count itself.
func computeETCDifficulty(vector csvRecord) *big.Int {
	parent := &chain.Block{Time: vector.parseInt("parent_time"), Work: *uint256.MustFromDecimal(vector["parent_difficulty"])}
	if vector["parent_has_uncles"] == "1" {
		solveTime := vector.parseInt("time") - parent.Time
		return adjustETCDifficulty(&parent.Work, 2-solveTime/9).ToBig()
	}
	target := new(ETC).Rule(13).Next(parent, vector.parseInt("time"))
	return target.Work.ToBig()
}

func TestETCMatchesReferenceVectors(t *testing.T) {
	vectors := readCSVRecords(t, "difficulty/etc_difficulty.csv")
	for _, vector := range vectors {
		if actual := computeETCDifficulty(vector).String(); actual != vector["difficulty"] {
			t.Fatalf("%v: difficulty = %s, expected %s", vector, actual, vector["difficulty"])
		}
	}
	if len(vectors) != 3296 {
		t.Errorf("verified %d vectors, expected 3296", len(vectors))
	}
}

// From the Byzantium fork on, Ethereum had the same rule as Ethereum Classic plus the difficulty bomb, which each fork
// delayed. Frontier and Homestead computed the step count differently.
func TestETCMatchesEthereumVectorsExceptForDifficultyBomb(t *testing.T) {
	const bombPeriodBlocks = 100000
	bombDelayByFork := map[string]int64{"Byzantium": 3e6, "Constantinople": 5e6}
	vectors := readCSVRecords(t, "difficulty/ethereum_difficulty.csv")
	if len(vectors) != 9016 {
		t.Errorf("read %d vectors, expected 9016", len(vectors))
	}

	for _, vector := range vectors {
		fork := vector["rules"]
		parentDifficulty := uint256.MustFromDecimal(vector["parent_difficulty"])
		solveTime := vector.parseInt("time") - vector.parseInt("parent_time")
		var actual *big.Int
		switch {
		case fork == "Homestead":
			actual = adjustETCDifficulty(parentDifficulty, 1-solveTime/10).ToBig()
		case fork == "Frontier" && solveTime < 13:
			actual = adjustETCDifficulty(parentDifficulty, 1).ToBig()
		case fork == "Frontier":
			actual = adjustETCDifficulty(parentDifficulty, -1).ToBig()
		default:
			actual = computeETCDifficulty(vector)
		}

		if bombPeriod := (vector.parseInt("number") - bombDelayByFork[fork]) / bombPeriodBlocks; bombPeriod >= 2 {
			bomb := new(big.Int).Lsh(big.NewInt(1), uint(bombPeriod-2))
			actual.Add(actual, bomb)
		}
		if actual.String() != vector["difficulty"] {
			t.Fatalf("%v: difficulty = %s, expected %s", vector, actual, vector["difficulty"])
		}
	}
}
