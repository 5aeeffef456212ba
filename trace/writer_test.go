package trace

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"testing"

	"pgregory.net/rapid"

	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/units"
)

// allocateRowOfSameType returns a new zero row of the same type as prototype.
func allocateRowOfSameType(prototype Row) Row {
	return reflect.New(reflect.TypeOf(prototype).Elem()).Interface().(Row)
}

// generateRow returns a row of the same type as prototype, with a random value in each scalar field.
func generateRow(t *rapid.T, prototype Row) Row {
	row := allocateRowOfSameType(prototype)
	for _, field := range reflect.ValueOf(row).Elem().Fields() {
		switch {
		case !field.CanSet():
		case field.Type() == reflect.TypeFor[units.Node]():
			field.SetInt(rapid.Int64Range(int64(units.NoNode), units.MaxNodes-1).Draw(t, "node"))
		case field.CanInt():
			field.SetInt(rapid.Int64().Draw(t, "integer"))
		case field.CanUint():
			field.SetUint(rapid.Uint64().Draw(t, "unsigned"))
		case field.Kind() == reflect.Float32:
			field.SetFloat(float64(rapid.Float32().Draw(t, "float32")))
		case field.CanFloat():
			field.SetFloat(rapid.Float64().Draw(t, "float"))
		case field.Kind() == reflect.String:
			field.SetString(rapid.String().Draw(t, "text"))
		case field.Kind() == reflect.Bool:
			field.SetBool(rapid.Bool().Draw(t, "bool"))
		}
	}
	return row
}

var lastFractionDigitPattern = regexp.MustCompile(`(\.\d*)\d`)

// removeLastFractionDigits removes the last digit of each decimal fraction in text. If two shortest representations are equally
// close to a float, as for the float32 2^-12, the two JSON libraries may choose different ones. Both decode to the same value.
func removeLastFractionDigits(text []byte) string {
	return lastFractionDigitPattern.ReplaceAllString(string(text), "$1")
}

// requireStandardEncoding checks that row's table in directory consists of one line, which matches encoding/json's encoding of row.
func requireStandardEncoding(t *rapid.T, directory string, row Row) {
	expected, err := json.Marshal(row)
	testenv.RequireNoError(t, err)
	actual, err := os.ReadFile(TablePath(directory, row.Table()))
	testenv.RequireNoError(t, err)
	if removeLastFractionDigits(actual) != removeLastFractionDigits(expected)+"\n" {
		t.Fatalf("table %s contains %s, expected %s", row.Table(), actual, expected)
	}

	decoded := allocateRowOfSameType(row)
	testenv.RequireNoError(t, json.Unmarshal(actual, decoded))
	reencoded, err := json.Marshal(decoded)
	testenv.RequireNoError(t, err)
	if string(reencoded) != string(expected) {
		t.Fatalf("table %s decodes to %s, expected %s", row.Table(), reencoded, expected)
	}
}

func TestWriterAndReaderMatchStandardJSONEncoding(t *testing.T) {
	directory := t.TempDir()
	testenv.CheckProperty(t, func(t *rapid.T) {
		writer, err := NewWriter(directory, ListBuiltInTables())
		testenv.RequireNoError(t, err)
		rowByTable := map[Table]Row{}
		for _, prototype := range RowTypes {
			if table := prototype.Table(); table != TableUnstored && rowByTable[table] == nil {
				rowByTable[table] = generateRow(t, prototype)
				writer.Write(rowByTable[table])
			}
		}
		testenv.RequireNoError(t, writer.Close())

		for _, row := range rowByTable {
			requireStandardEncoding(t, directory, row)
		}
		labels, err := ReadTable[Label](directory)
		if err != nil || !reflect.DeepEqual(labels[0], rowByTable[TableLabels]) {
			t.Fatalf("ReadTable = %+v, %v; expected %+v", labels, err, rowByTable[TableLabels])
		}
	})
}
