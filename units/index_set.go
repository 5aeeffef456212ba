package units

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// IndexSet is an immutable set of non-negative integers, whose size in memory depends on its number of ranges and not on its number
// of elements. The zero value is the empty set, and two sets are equal if they are ==.
//
// The string is a sequence of unsigned varints: the number of elements, and then for each range its distance from the end of the
// previous one and its length. Use [DecodeIndexSet] to convert bytes from a peer.
type IndexSet string

// maxIndex limits the elements of an IndexSet, so that no sum of two overflows.
const maxIndex = math.MaxInt64 / 4

// IndexSetBuilder builds an [IndexSet] from ranges in ascending order. The zero value is ready to use.
type IndexSetBuilder struct {
	// encodedRanges ends at encodedEnd. The last range, from start to end, is not encoded yet because it may still grow.
	encodedRanges          []byte
	encodedEnd, start, end int64
	count                  int64
}

// AddRange adds the integers from start up to but excluding end. start must be at least that of every earlier call.
func (b *IndexSetBuilder) AddRange(start, end int64) {
	if end <= max(start, b.end) {
		return
	}
	if start > b.end {
		b.encodeLastRange()
		b.start, b.end = start, start
	}
	b.count += end - b.end
	b.end = end
}

func (b *IndexSetBuilder) encodeLastRange() {
	if b.end > b.start {
		b.encodedRanges = binary.AppendUvarint(b.encodedRanges, uint64(b.start-b.encodedEnd))
		b.encodedRanges = binary.AppendUvarint(b.encodedRanges, uint64(b.end-b.start))
		b.encodedEnd = b.end
	}
}

// Count returns the number of elements added so far.
func (b *IndexSetBuilder) Count() int64 { return b.count }

// Build returns the set. The builder must not be used afterward.
func (b *IndexSetBuilder) Build() IndexSet {
	if b.count == 0 {
		return ""
	}
	b.encodeLastRange()
	encodedCount := binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64), uint64(b.count))
	return IndexSet(string(encodedCount) + string(b.encodedRanges))
}

// rangeReader decodes the ranges of a set. After the last range, start and end are math.MaxInt64.
type rangeReader struct {
	set        IndexSet
	offset     int
	start, end int64
}

func newRangeReader(set IndexSet) rangeReader {
	reader := rangeReader{set: set}
	reader.readVarint() // the count
	reader.advanceRange()
	return reader
}

// readVarint returns the next varint, or 0 at the end of the set.
func (r *rangeReader) readVarint() (value int64) {
	for shift := uint(0); r.offset < len(r.set); shift += 7 {
		encodedByte := r.set[r.offset]
		r.offset++
		value |= int64(encodedByte&0x7f) << shift
		if encodedByte < 0x80 {
			break
		}
	}
	return value
}

func (r *rangeReader) advanceRange() {
	if r.offset >= len(r.set) {
		r.start, r.end = math.MaxInt64, math.MaxInt64
		return
	}
	r.start = r.end + r.readVarint()
	r.end = r.start + r.readVarint()
}

func (r *rangeReader) isDone() bool { return r.start == math.MaxInt64 }

// Count returns the number of elements.
func (s IndexSet) Count() int64 {
	reader := rangeReader{set: s}
	return reader.readVarint()
}

// Ranges iterates over the maximal ranges of s in ascending order. Each includes its start and excludes its end.
func (s IndexSet) Ranges(yield func(start, end int64) bool) {
	for reader := newRangeReader(s); !reader.isDone(); reader.advanceRange() {
		if !yield(reader.start, reader.end) {
			return
		}
	}
}

// Union returns the set of the elements of s and of other.
func (s IndexSet) Union(other IndexSet) IndexSet {
	if s == "" || other == "" {
		return s + other
	}

	builder := IndexSetBuilder{encodedRanges: make([]byte, 0, len(s)+len(other))}
	first, second := newRangeReader(s), newRangeReader(other)
	for !first.isDone() || !second.isDone() {
		next := &first
		if second.start < first.start {
			next = &second
		}
		builder.AddRange(next.start, next.end)
		next.advanceRange()
	}
	return builder.Build()
}

// CountBelow returns the number of elements that are less than limit.
func (s IndexSet) CountBelow(limit int64) (count int64) {
	for reader := newRangeReader(s); reader.start < limit; reader.advanceRange() {
		count += min(reader.end, limit) - reader.start
	}
	return count
}

// FindElement returns the element that has rank smaller elements. rank must be less than s.Count().
func (s IndexSet) FindElement(rank int64) int64 {
	reader := newRangeReader(s)
	for ; rank >= reader.end-reader.start && !reader.isDone(); reader.advanceRange() {
		rank -= reader.end - reader.start
	}
	return reader.start + rank
}

// String returns the elements as a list of inclusive ranges, such as "0-999,1003". It is empty for the empty set.
func (s IndexSet) String() string {
	text := make([]byte, 0, 8*len(s))
	for start, end := range s.Ranges {
		if len(text) > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, start, 10)
		if end > start+1 {
			text = strconv.AppendInt(append(text, '-'), end-1, 10)
		}
	}
	return string(text)
}

// ParseIndexSet is the inverse of [IndexSet.String].
func ParseIndexSet(text string) (IndexSet, error) {
	if text == "" {
		return "", nil
	}

	var builder IndexSetBuilder
	for item := range strings.SplitSeq(text, ",") {
		firstText, lastText, isRange := strings.Cut(item, "-")
		if !isRange {
			lastText = firstText
		}
		first, firstErr := strconv.ParseInt(firstText, 10, 64)
		last, lastErr := strconv.ParseInt(lastText, 10, 64)
		if firstErr != nil || lastErr != nil || first < builder.end || last < first || last > maxIndex {
			return "", fmt.Errorf("%q is not an index or a range of indexes above the previous one", item)
		}
		builder.AddRange(first, last+1)
	}
	return builder.Build(), nil
}

// DecodeIndexSet returns the set whose string has the bytes of data. isValid is false if there is none.
func DecodeIndexSet(data []byte) (set IndexSet, isValid bool) {
	var builder IndexSetBuilder
	for start, end := range IndexSet(data).Ranges {
		if start < builder.end || end < start || end > maxIndex {
			return "", false
		}
		builder.AddRange(start, end)
	}
	set = builder.Build()
	return set, set == IndexSet(data)
}
