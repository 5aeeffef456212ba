package topologies

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/units"
)

// readMatrixText writes text to a temporary file, and reads that file with ReadMatrix.
func readMatrixText(t *testing.T, text string) (*Matrix, error) {
	t.Helper()
	return ReadMatrix(testenv.WriteTempFile(t, "input", text))
}

// readMatrixDelays returns the delays of the matrix in text. unitSymbol is the unit of unitless delays.
func readMatrixDelays(t *testing.T, text, unitSymbol string) ([][]units.Time, error) {
	t.Helper()
	matrix, err := readMatrixText(t, text)
	if err != nil {
		return nil, err
	}
	delays, err := matrix.ParseDelays(unitSymbol)
	return delays, cmp.Or(matrix.UnmatchedError, err)
}

func TestReadMatrixParsesSameDelaysFromEveryFormatVariant(t *testing.T) {
	const expected = "[[0s 10ms 20.5ms] [11ms 0s 30ms] [21ms 31ms 0s]]"
	for _, text := range []string{
		",a,b,c\na,0,10,20.5\nb,11,0,30\nc,21,31,0\n",
		"\ufeffPing times, 2024\r\n\r\nfrom;A;B;C;\r\na;-;10;20,5;\r\nb;11;;30;\r\n;;;;\r\nc;21;31;N/A;\r\n",
		"    a    b    c\na   0   10   20.5\nb  11    0   30\nc  21   31    0",
		"site\tnode share\tnote\tc\tb\ta\na\t1\tx\t20.5 ms\t10ms\t\nb\t2\ty\t30\t\t11\nc\t3\tz\t0\t31\t21\n",
		"c,b,site,a,remark\n20.5,10,a,0,slow\n30,0,b,11,\n0,31,c,21,new\n",
		",S\u00e3o Paulo,New York,c\nSa\u0303o Paulo,0,10,20.5\nnew\u00a0york,11,0,30\nc,21,31,0\n",
		",id,site,lat,lon,a,b,c\n0,7,a,1,2,0,10,20.5\n1,8,b,3,4,11,0,30\n2,9,c,5,6,21,31,0\n",
		"c,b,a,\n20.5,10,0,a\n30,0,11,b\n0,31,21,c\n",
		"0,10,20.5\n11,0,30\n21,31,0\n",
		",10,20.5\n11,,30\n21,31,\n",
		"a,b,c\n0,10,20.5\n11,0,30\n21,31,0\n",
		"0,1,2\n0,10,20.5\n11,0,30\n21,31,0\n",
		",7,12,40\n7,0,10,20.5\n12,11,0,30\n40,21,31,0\n",
		"\ta\tb\tc\na\t0\t10\t20,5\nb\t11\t0\t30\nc\t21\t31\t0\n",
		",0,1,2\n0,0,10,20.5\n1,11,0,30\n2,21,31,0\n",
		"# from/to,a,b,c\na,0,10,20.5\nb,11,0,30\nc,21,31,0\n",
		"| | a | b | c |\n|-|:-:|:-:|:-:|\n| **a** | | 10 | 20.5 |\n| **b** | 11 | | 30 |\n| **c** | 21 | 31 | |\n",
		"site,a,b,c\n,-,-,-\na,0,10,20.5\nb,11,0,30\nc,21,31,0\n",
		"site,us,b,c\nus,-,10,20.5\nb,11,0,30\nc,21,31,0\nMeasured in May\n",
		"site,a,b,c\na,0,\"10,000.0 us\",20.5\nb,11,0,30\nc,21,31,0\n",
		testenv.CompressGzip("0,10,20.5\n11,0,30\n21,31,0\n"),
	} {
		delays, err := readMatrixDelays(t, text, "ms")
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if actual := fmt.Sprint(delays); actual != expected {
			t.Errorf("%q: delays = %s, expected %s", text, actual, expected)
		}
	}
}

func TestReadMatrixDoesNotReadFirstRowOfSymmetricMatrixAsHeader(t *testing.T) {
	for _, text := range []string{"0,1,2\n1,0,3\n2,3,0\n", ",10,20\n10,,30\n20,30,\n", "5 5 5\n5 5 5\n5 5 5\n"} {
		matrix, err := readMatrixText(t, text)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if len(matrix.Sites) != 3 {
			t.Errorf("%q: site count = %d, expected 3", text, len(matrix.Sites))
		}
	}
}

func TestReadMatrixRejectsAmbiguousPointOnlyAmongDecimalCommas(t *testing.T) {
	const decimalCommaText = "1;95,5\n1.110;2\n"
	_, err := readMatrixText(t, decimalCommaText)
	assertErrorContains(t, decimalCommaText, err, `line 2: "1.110" may have a decimal point or a thousands point`)

	delays, err := readMatrixDelays(t, "1;95.5\n1.110;2\n", "ms")
	if err != nil {
		t.Fatal(err)
	}
	if actual, expected := delays[1][0], 1110*units.Microsecond; actual != expected {
		t.Errorf("delay among decimal points = %s, expected %s", actual, expected)
	}
}

func TestReadMatrixReportsColumnsOfUnusedProperties(t *testing.T) {
	matrix, err := readMatrixText(t, "site,Upload (Mbps),a,b,loss\na,20,0,5,0\nb,50,5,0,0.1\n")
	if err != nil {
		t.Fatal(err)
	}
	if expected := (LinkProperties{Loss: "loss"}); matrix.Properties != expected || matrix.UnmatchedError != nil {
		t.Errorf("Properties = %+v and UnmatchedError = %v, expected %+v and nil", matrix.Properties, matrix.UnmatchedError, expected)
	}
}

func TestReadMatrixErrorNamesCause(t *testing.T) {
	for _, testCase := range []errorCase{
		{text: "", expectedError: "is empty"},
		{text: "a,b\nc,d\n", expectedError: "not a square table"},
		{text: "0 1 2 7\n1 0 5\n2 4 0 6\n3 5 6 0\n", expectedError: "line 2: has 3 cells, and needs 4"},
		{text: "from,to,ms\na,b,1\nb,c,2\n", expectedError: "kind links"},
		{text: ",a,b\na,0,fast\nb,1,0\n", expectedError: `line 2: "fast" is not a delay`},
		{text: ",a,b\na,0,\"1,234\"\nb,1,0", expectedError: "decimal point"},
		{text: ",a,b\na,0,1,5\nb,1,0\n", expectedError: "line 2: the row has 4 cells"},
		{text: ",a,b,c\na,0,1,2\nb,1,0,3\n", expectedError: `the column "c" has no row`},
		{text: ",a,b\na,0,1\nb,1,0\nx,1,1\n", expectedError: `line 4: the row "x" has no column`},
		{text: "site,peer,p90\na,a,1\na,b,9\nb,a,9\nb,b,1\n", expectedError: "a list of pairs, not a matrix"},
		{text: "0,fast,7\n5,0,6\n7,6,0\n", expectedError: `line 1: "fast" is not a delay`},
		{text: "site,a,b,c\nb,4,0,1\nc,5,1,0\n", expectedError: `the column "a" has no row`},
		{text: "site,hosts,a,b\na,900,0,1\nb,4,1,0\n", expectedError: `the column "hosts" has no row of the same name, and is not a share`},
		{text: ",a,b,Mean\na,0,4,2\nb,4,0,2\nMean,2,2,2\n", expectedError: `line 4: the row "Mean" is a summary`},
		{text: "0 1 8\n1 2 6\n2 3 4\n", expectedError: "may be a list of pairs"},
		{text: "12\n25 31\n18 44 27\n", expectedError: "a triangle without its diagonal"},
		{text: "0 1 2 3\n1 0 12 25\n2 12 0 31\n3 25 31 0\n", expectedError: "a table with indexes"},
		{text: "fast,4,8\n5,0,6\n7,6,0\n", expectedError: `line 1: "fast" is not a delay`},
		{text: ",x,y,z\na,0,1,2\nb,1,0,3\nc,2,3,0\n", expectedError: "make the row names match"},
		{text: pathGML, expectedError: "kind links"},
		{text: "RTT (s),a,b\n,ms,ms\na,0,1\nb,1,0\n", expectedError: "line 2: states the unit ms, but the header states s"},
		{text: ",a,b\na,0,1\na,1,0\n", expectedError: `"a" already has a row`},
		{text: "0,5,2\n1,0,3\n", expectedError: "must be square"},
	} {
		_, err := readMatrixDelays(t, testCase.text, "ms")
		assertErrorContains(t, testCase.text, err, testCase.expectedError)
	}
}
