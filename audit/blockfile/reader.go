package blockfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

// listReader accumulates the blocks of all input files.
type listReader struct {
	paths           []string
	columnOverrides map[string]string
	schema          *table.Schema
	minerNames      minerNameTable

	// blocksByFile has the blocks of each finished file that has any.
	blocksByFile [][]Block
	// rowCount includes the orphans.
	rowCount    int
	orphanCount int
	// algorithm is the first nonempty value in an algorithm column.
	algorithm string
	// hasColumn is true for a field if at least one row had a column for it.
	hasColumn [fieldCount]bool
	// firstFieldError describes, for each field, the first row without a valid value. It is nil if every row has one.
	firstFieldError [fieldCount]error
	fileState
}

// fileState describes the file that is being read.
type fileState struct {
	fileIndex int
	// blocks are in the order of the rows.
	blocks           []Block
	timeParser       timeParser
	difficultyFormat table.NumberFormat
	// These cells are parsed at the end of the file, when its date order and its decimal separator are known.
	ambiguousTimes, ambiguousDifficulties []deferredCell
}

// deferredCell is the text of a field of fileState.blocks[blockIndex].
type deferredCell struct {
	blockIndex int
	text       string
}

func newListReader(paths []string, columnOverrides map[string]string) (*listReader, error) {
	schema, err := newSchema(columnOverrides)
	minerNames := minerNameTable{canonicalNames: map[string]string{}}
	return &listReader{paths: paths, columnOverrides: columnOverrides, schema: schema, minerNames: minerNames}, err
}

// finishFile parses the ambiguous cells of the current file, and advances to the next file.
func (r *listReader) finishFile() (err error) {
	r.resolveAmbiguousDifficulties()
	for _, cell := range r.ambiguousTimes {
		block := &r.blocks[cell.blockIndex]
		block.TimeSeconds, err = r.timeParser.parseSeconds(cell.text)
		if err != nil {
			return r.addLocation(block, newValueError(fieldTime, cell.text, err))
		}
	}
	if len(r.blocks) > 0 {
		r.blocksByFile = append(r.blocksByFile, r.blocks)
	}
	r.fileState = fileState{fileIndex: r.fileIndex + 1}
	return nil
}

// addRecord appends the block of a record, unless that is marked as an orphan.
func (r *listReader) addRecord(record table.Record) error {
	r.rowCount++
	if r.rowCount > maxBlockCount {
		return fmt.Errorf("there are more blocks than the limit of %d; audit the chain in parts", maxBlockCount)
	}
	for field := range fieldCount {
		if name := r.columnOverrides[getFieldName(field)]; name != "" && !record.Has(field) {
			return fmt.Errorf("there is no column %q for the %s", name, getFieldName(field))
		}
	}

	isOrphan, err := isOrphanRecord(record)
	if isOrphan || err != nil {
		r.orphanCount++
		return err
	}
	if err := r.checkAlgorithm(record.Value(fieldAlgorithm)); err != nil {
		return err
	}

	r.blocks = append(r.blocks, Block{Miner: UnknownMiner, fileIndex: int32(r.fileIndex), lineNumber: int32(record.Line)})
	for _, field := range [...]int{fieldHeight, fieldTime, fieldBits, fieldDifficulty, fieldMiner} {
		if err := r.readField(record, field); err != nil {
			return err
		}
	}
	if r.minerNames.distinctCount > maxMinerCount {
		return fmt.Errorf("there are more miners than the limit of %d; "+
			"audit the chain in parts, or name another column with --column miner=NAME", maxMinerCount)
	}
	return nil
}

// orphanStatuses are the values of fieldStatus for a block that is not on the best chain. Bitcoin Core gives it -1 confirmations.
var orphanStatuses = []string{"orphan", "orphaned", "stale", "uncle", "reorg", "-1"}

// isOrphanRecord reports whether record marks its block as not on the best chain.
func isOrphanRecord(record table.Record) (bool, error) {
	isOrphan := slices.Contains(orphanStatuses, strings.ToLower(record.Value(fieldStatus)))
	for _, field := range [...]int{fieldOrphan, fieldMainChain} {
		switch text := record.Value(field); strings.ToLower(text) {
		case "true", "t", "yes", "y", "1", "1.0":
			isOrphan = isOrphan || field == fieldOrphan
		case "false", "f", "no", "n", "0", "0.0":
			isOrphan = isOrphan || field == fieldMainChain
		case "", "-", "null", "na", "n/a", "nan", "none", `\n`:
		default:
			cause := fmt.Errorf("is not true or false; to ignore it, add --column %s=", getFieldName(field))
			return false, newValueError(field, text, cause)
		}
	}
	return isOrphan, nil
}

// checkAlgorithm rejects a second mining algorithm. Each has its own difficulty, so a steady miner of the easier one would seem to gain.
func (r *listReader) checkAlgorithm(algorithm string) error {
	r.algorithm = cmp.Or(r.algorithm, algorithm)
	if algorithm == "" || strings.EqualFold(algorithm, r.algorithm) {
		return nil
	}
	return fmt.Errorf("the list mixes the algorithms %.40q and %.40q, whose difficulties are not comparable; "+
		"audit the blocks of each algorithm as a list of their own, with --column height=", r.algorithm, algorithm)
}

// readField sets a field of the last block. It records an invalid bits or difficulty value with recordFieldError and
// returns nil, because the list is still usable if the other of the two is valid in every row.
func (r *listReader) readField(record table.Record, field int) error {
	block := &r.blocks[len(r.blocks)-1]
	text := record.Value(field)
	if field == fieldTime {
		text = joinDateAndTime(record)
	} else if !record.Has(field) {
		r.recordFieldError(block, field, "", errMissingField)
		return nil
	}
	r.hasColumn[field] = true

	switch err := r.parseCell(block, field, text); {
	case err != nil && (field == fieldBits || field == fieldDifficulty):
		r.recordFieldError(block, field, text, err)
	case err != nil:
		return newValueError(field, text, err)
	}
	return nil
}

// parseCell stores text in a field of block, which is the last one. Its errors are predicates for newValueError.
func (r *listReader) parseCell(block *Block, field int, text string) (err error) {
	switch {
	case len(text) > maxCellBytes:
		return fmt.Errorf("is longer than the limit of %d bytes", maxCellBytes)
	case field == fieldHeight:
		block.Height, err = table.ParseInteger(text)
		if err != nil || block.Height < 0 {
			return errInvalidHeight
		}
	case field == fieldTime:
		block.TimeSeconds, err = r.timeParser.parseSeconds(text)
		if errors.Is(err, errAmbiguousDateOrder) {
			r.ambiguousTimes = append(r.ambiguousTimes, deferredCell{len(r.blocks) - 1, strings.Clone(text)})
			return nil
		}
	case field == fieldBits:
		block.difficultyFromBits, err = parseBitsAsDifficulty(text)
	case field == fieldDifficulty && table.IsAmbiguous(text):
		r.ambiguousDifficulties = append(r.ambiguousDifficulties, deferredCell{len(r.blocks) - 1, strings.Clone(text)})
	case field == fieldDifficulty:
		r.difficultyFormat.Observe(text)
		block.Difficulty, err = parseDifficulty(text, &r.difficultyFormat)
	default:
		block.Miner = r.minerNames.resolveName(text)
	}
	return err
}

var errMissingField = errors.New("is missing, since the row has no such column")

var errInvalidHeight = errors.New("is not a non-negative integer; " +
	"if this column is not the height, name the right one with --column height=NAME, or none with --column height=")

// newValueError returns an error such as `the time "soon" is not ...`, whose predicate is cause.
func newValueError(field int, text string, cause error) error {
	return fmt.Errorf("the %s %.60q %w", getFieldName(field), text, cause)
}

// recordFieldError stores an error about text with the location of block, unless the field already has an error.
func (r *listReader) recordFieldError(block *Block, field int, text string, cause error) {
	if r.firstFieldError[field] == nil {
		r.firstFieldError[field] = r.addLocation(block, newValueError(field, text, cause))
	}
}

func (r *listReader) addLocation(block *Block, err error) error {
	return fmt.Errorf("%s: %w", r.formatLocation(block), err)
}

// formatLocation returns the position of block's row as path:line.
func (r *listReader) formatLocation(block *Block) string {
	return fmt.Sprintf("%s:%d", r.paths[block.fileIndex], block.lineNumber)
}
