package sweep

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"github.com/wavetank/wavetank/analysis"
)

const (
	// maxJournalLineMiB is far above the size of a summary with a trust score for each of 100,000 nodes.
	maxJournalLineMiB   = 16
	maxJournalLineBytes = maxJournalLineMiB << 20

	// byteOrderMark is inserted at the start of a file by some editors.
	byteOrderMark = "\uFEFF"
)

// journalLine locates the line of one run in the journal. The zero value represents a missing run.
type journalLine struct {
	offsetBytes int64
	lengthBytes int64
	// isValidRun is true if the run passed or failed.
	isValidRun      bool
	hasRunDirectory bool
}

func (l journalLine) isMissing() bool { return l.lengthBytes == 0 }

// indexJournal validates every line of the journal and fills d.lineByRun. It ignores blank lines, and a last line that a
// killed process or a power failure has truncated.
func (d *Directory) indexJournal() error {
	d.lineByRun = make([]journalLine, d.RunCount())
	scanner := bufio.NewScanner(io.NewSectionReader(d.journal, 0, math.MaxInt64))
	scanner.Buffer(nil, maxJournalLineBytes)
	scanner.Split(splitJournalLines)

	lineNumber := 1
	for ; scanner.Scan(); lineNumber++ {
		if err := d.indexLine(scanner.Bytes()); err != nil {
			return fmt.Errorf("%s:%d: %w", d.journal.Name(), lineNumber, err)
		}
	}

	err := scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: the line is longer than the limit of %d MiB", d.journal.Name(), lineNumber, maxJournalLineMiB)
	}
	return err
}

// splitJournalLines is a [bufio.SplitFunc] that returns each line with its line feed. It returns a last line without a
// line feed only if that line is not truncated.
func splitJournalLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if newlineIndex := bytes.IndexByte(data, '\n'); newlineIndex >= 0 {
		return newlineIndex + 1, data[:newlineIndex+1], nil
	}
	if !atEOF {
		return 0, nil, nil
	}

	lastLine := bytes.TrimRight(data, "\x00") // after a power failure, the end of a file can be filled with zeros
	if isBlankOrTruncatedJSON(trimByteOrderMark(lastLine)) {
		return 0, nil, nil
	}
	return len(data), lastLine, nil
}

func trimByteOrderMark(line []byte) []byte { return bytes.TrimPrefix(line, []byte(byteOrderMark)) }

// isBlankOrTruncatedJSON reports whether text ends before its first JSON value is complete.
func isBlankOrTruncatedJSON(text []byte) bool {
	_, err := jsontext.NewDecoder(bytes.NewReader(text), jsonOptions).ReadValue()
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// indexLine validates the line that starts at d.journalBytes, and adds it to the index.
func (d *Directory) indexLine(line []byte) error {
	d.lacksFinalNewline = !bytes.HasSuffix(line, []byte("\n"))
	if len(bytes.TrimSpace(trimByteOrderMark(line))) == 0 {
		d.journalBytes += int64(len(line))
		return nil
	}

	if !utf8.Valid(line) {
		return errors.New("the text is not UTF-8; save the file with that encoding")
	}
	record, err := d.decodeRecord(line)
	if err != nil {
		return fmt.Errorf("%w; each line must contain one run, and --resume repeats any run whose line you remove", err)
	}
	if err := d.checkOrigin(record); err != nil {
		return fmt.Errorf("%w; remove the line, and --resume repeats the run if it is then missing", err)
	}
	d.addToIndex(record, len(line))
	return nil
}

// decodeRecord decodes a line of the journal. It returns an error unless the line is a well-formed run of d's shard.
func (d *Directory) decodeRecord(line []byte) (RunRecord, error) {
	record := RunRecord{Variant: -1, Seed: -1} // out of range, so that a missing key is not read as 0
	if err := json.Unmarshal(trimByteOrderMark(line), &record, jsonOptions); err != nil {
		return RunRecord{}, err
	}

	// An interrupted extension leaves runs on later seeds. Only a checksum can tell them from those of another sweep.
	acceptedRuns := d.Grid
	if d.HasChecksums {
		acceptedRuns.SeedCount = MaxRuns
	}
	if !acceptedRuns.hasRun(record.Variant, record.Seed) {
		return RunRecord{}, fmt.Errorf("the sweep has no variant %d on seed %d", record.Variant, record.Seed)
	}
	if !d.Shard.containsRun(d.computeRunIndex(record.Variant, record.Seed)) {
		return RunRecord{}, fmt.Errorf("variant %d on seed %d is not in shard %s; use `wavetank sweep merge` to combine shards",
			record.Variant, record.Seed, d.Shard)
	}
	if !record.isWellFormed() {
		return RunRecord{}, errors.New("the run's status, summary or trace is missing or corrupt")
	}
	return record, nil
}

// addToIndex stores the location of record, whose line starts at d.journalBytes, and advances d.journalBytes past it. It only
// skips a record whose seed is beyond those of the sweep.
func (d *Directory) addToIndex(record RunRecord, lengthBytes int) {
	if d.hasRun(record.Variant, record.Seed) {
		d.lineByRun[d.computeRunIndex(record.Variant, record.Seed)] = journalLine{
			offsetBytes:     d.journalBytes,
			lengthBytes:     int64(lengthBytes),
			isValidRun:      record.Status != analysis.StatusInvalid,
			hasRunDirectory: record.RunDirectory != "",
		}
	}
	d.journalBytes += int64(lengthBytes)
}

// repairJournal removes a truncated last line and restores a missing final line feed, so that records can be appended.
func (d *Directory) repairJournal() error {
	if err := d.journal.Truncate(d.journalBytes); err != nil {
		return err
	}
	if !d.lacksFinalNewline {
		return nil
	}

	writtenBytes, err := d.journal.WriteAt([]byte("\n"), d.journalBytes)
	d.journalBytes += int64(writtenBytes)
	return err
}

// appendRecord appends record to the journal. It is safe for concurrent use.
func (d *Directory) appendRecord(record RunRecord) error {
	record.SampledValues = d.mapDrawnValues(record.Seed)
	if d.HasChecksums && record.Checksum == "" {
		var err error
		record.Checksum, err = d.computeChecksum(record)
		if err != nil {
			return err
		}
	}
	line, err := json.Marshal(record, jsonOptions)
	if err != nil {
		return err
	}
	line = append(line, '\n')

	d.appendMutex.Lock()
	defer d.appendMutex.Unlock()
	if _, err := d.journal.WriteAt(line, d.journalBytes); err != nil {
		return err
	}
	d.addToIndex(record, len(line))
	return nil
}

// listPendingRuns returns the indexes of the shard's runs that are missing or invalid.
func (d *Directory) listPendingRuns() []int {
	var runIndexes []int
	for runIndex, line := range d.lineByRun {
		if !line.isValidRun && d.Shard.containsRun(runIndex) {
			runIndexes = append(runIndexes, runIndex)
		}
	}
	return runIndexes
}

// countMissingRuns returns the number of the shard's runs that have no line in the journal.
func (d *Directory) countMissingRuns() int {
	missingCount := 0
	for runIndex, line := range d.lineByRun {
		if line.isMissing() && d.Shard.containsRun(runIndex) {
			missingCount++
		}
	}
	return missingCount
}

// ForEachRun calls visitRun with the latest record of each finished run, ordered by seed and then by variant. It stops at
// the first error.
func (d *Directory) ForEachRun(visitRun func(RunRecord) error) error {
	for _, line := range d.lineByRun {
		if line.isMissing() {
			continue
		}
		record, err := d.readRecord(line)
		if err != nil {
			return err
		}
		if err := visitRun(record); err != nil {
			return err
		}
	}
	return nil
}

func (d *Directory) readRecord(line journalLine) (RunRecord, error) {
	text := make([]byte, line.lengthBytes)
	if _, err := d.journal.ReadAt(text, line.offsetBytes); err != nil {
		return RunRecord{}, err
	}
	return d.decodeRecord(text)
}
