package blockfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wavetank/wavetank/internal/table"
)

const (
	// maxTimeSeconds is the latest accepted Unix time. It is in the year 2286.
	maxTimeSeconds = 1e10
	// A Unix time in this range would be after the year 5000 in seconds, so its unit is milliseconds or smaller.
	minSubsecondTimestamp, maxSubsecondTimestamp = 1e11, 1e20
	// minSubsecondTimeSeconds is the earliest time that is accepted in such a unit. It is in 2001, before any blockchain.
	// An earlier one is more likely to be a date without separators.
	minSubsecondTimeSeconds = 1e9
)

const timeFormatHint = "write times as 2025-03-01 00:44:33, or in Unix seconds"

var (
	errInvalidTime        = errors.New("is neither Unix seconds nor a date and time such as 2025-03-01 00:44:33")
	errAmbiguousDateOrder = errors.New("may have the day or the month first, and no date in the file shows which; " + timeFormatHint)
)

// timeParser parses the times of one file.
type timeParser struct {
	// These are true once a date such as 13/2/2025 or 2/13/2025 has determined the order of the day and the month.
	isDayFirst, isMonthFirst bool
	// lastLayout is the layout of the previous date and time. It is tried first, which is much faster than dateTimePattern.
	lastLayout string
}

// joinDateAndTime returns the text of a record's time, which may be split over a date column and a time column.
func joinDateAndTime(record table.Record) string {
	date, text := record.Value(fieldDate), record.Value(fieldTime)
	if !record.Has(fieldTime) {
		return date
	}
	if colonIndex := strings.IndexByte(text, ':'); date != "" && (colonIndex == 1 || colonIndex == 2) {
		return date + " " + text
	}
	return text
}

// parseSeconds parses a Unix timestamp or a date and time, and returns Unix seconds. A time with no zone is in UTC.
func (p *timeParser) parseSeconds(text string) (float64, error) {
	if strings.HasPrefix(text, "/Date(") { // Windows PowerShell writes /Date(milliseconds)/ in JSON.
		text = strings.Trim(text, "/Date()")
	}
	if seconds, ok := parseUnixTimestamp(text); ok {
		return seconds, nil
	}

	dateTime, err := p.parseDateTime(strings.ReplaceAll(text, ", ", " "))
	if err == nil && (dateTime.Unix() < 0 || dateTime.Unix() >= maxTimeSeconds) {
		err = errInvalidTime
	}
	return float64(dateTime.Unix()) + float64(dateTime.Nanosecond())/1e9, err
}

// parseUnixTimestamp parses a Unix time in seconds, milliseconds, microseconds or nanoseconds.
func parseUnixTimestamp(text string) (seconds float64, ok bool) {
	if strings.ContainsAny(text, ":/") {
		return 0, false
	}

	seconds, err := new(table.NumberFormat).Parse(text)
	minSeconds := 0.0
	for seconds >= minSubsecondTimestamp && seconds < maxSubsecondTimestamp {
		seconds /= 1000
		minSeconds = minSubsecondTimeSeconds
	}
	return seconds, err == nil && seconds >= minSeconds && seconds <= maxTimeSeconds
}

// checkNumericDates rejects a list in which every time is both Unix seconds of 1970 or after 2033, and a date in numeric form.
func (r *listReader) checkNumericDates(blocks []Block) error {
	const minSerialDate, maxSerialDate = 39448, 58440 // A spreadsheet counts days since 1900. These are 2008 and 2060.
	first := &blocks[0]
	if !slices.ContainsFunc(blocks, func(b Block) bool { return b.TimeSeconds < minSerialDate || b.TimeSeconds > maxSerialDate }) {
		return fmt.Errorf("%s: the time %v and all others may be a spreadsheet's serial dates; %s",
			r.formatLocation(first), first.TimeSeconds, timeFormatHint)
	}

	for _, layout := range []string{"20060102", "2006010215", "0601021504"} {
		isUnixTime := func(block Block) bool {
			date, err := time.Parse(layout, strconv.FormatFloat(block.TimeSeconds, 'f', -1, 64))
			return err != nil || date.Year() < 2008 || date.Year() > 2060 || block.TimeSeconds > 1e8 && block.TimeSeconds < 2e9
		}
		if !slices.ContainsFunc(blocks, isUnixTime) {
			return fmt.Errorf("%s: the time %.0f and all others may be dates without separators; %s",
				r.formatLocation(first), first.TimeSeconds, timeFormatHint)
		}
	}
	return nil
}

var (
	// dateTimePattern skips a leading weekday, and captures the date, the time of day, AM or PM, and the zone.
	dateTimePattern = regexp.MustCompile(`^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]* )?(.*?)(?:[ T](\d+:\d+(?::[\d.]+)?) ?([AP]M)? ?(.*))?$`)
	// dateLayouts include 2.1.2006, because a date with points has the day before the month in every country.
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "20060102",
		"2 Jan 2006", "2-Jan-2006", "2 January 2006", "Jan 2 2006", "Jan-2-2006", "January 2 2006",
	}
	timeLayouts = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", ""}
	// commonLayouts match a whole date and time. They also cover the forms without separators.
	commonLayouts = []string{
		time.DateTime, time.DateTime + " UTC", time.DateTime + "Z07:00", time.RFC3339, "Mon Jan _2 15:04:05 UTC 2006", time.ANSIC,
		"200601021504", "20060102150405", "20060102T150405", "20060102T150405Z0700", "20060102 150405",
	}
	// localDatePattern matches a date in which the order of day and month depends on the country, and captures its three numbers.
	localDatePattern = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d+)$`)
	// zonePattern matches UTC or an offset, and captures the offset's signed hours and its minutes.
	// Any other zone name is accepted only after an offset: CST alone denotes three different zones.
	zonePattern = regexp.MustCompile(`^(?:Z|[(+]?UTC\)?|GMT|(?:UTC|GMT)?([+-]\d\d?):?(\d\d)?(?: [A-Z( )]+)?)?$`)
)

// parseDateTime accepts only text that matches a layout completely. A heuristic parser would read an unknown zone as a month or as UTC.
func (p *timeParser) parseDateTime(text string) (time.Time, error) {
	isOrderAssumed := strings.HasPrefix(p.lastLayout, "1") && !p.isMonthFirst // 3/3/2025 does not determine the order.
	if dateTime, err := time.Parse(p.lastLayout, text); err == nil && !isOrderAssumed {
		return dateTime, nil
	}
	for _, layout := range commonLayouts {
		if dateTime, err := time.Parse(layout, text); err == nil {
			p.lastLayout = layout
			return dateTime, nil
		}
	}

	match := dateTimePattern.FindStringSubmatch(strings.Join(strings.Fields(strings.ToUpper(text)), " "))
	date, timeOfDay := match[1], strings.TrimSpace(match[2]+" "+match[3])
	zone := zonePattern.FindStringSubmatch(match[4])
	if zone == nil {
		return time.Time{}, errors.New("has a zone that is not UTC or an offset such as +01:00")
	}
	zoneOffset, _ := time.ParseDuration(cmp.Or(zone[1], "0") + "h" + cmp.Or(zone[2], "0") + "m") // zonePattern ensures the syntax.
	layouts, err := p.listDateLayouts(date)
	for _, dateLayout := range layouts {
		for _, timeLayout := range timeLayouts {
			if localTime, err := time.Parse(dateLayout+" "+timeLayout, date+" "+timeOfDay); err == nil {
				p.lastLayout = dateLayout + " " + timeLayout
				return localTime.Add(-zoneOffset), nil
			}
		}
	}
	return time.Time{}, cmp.Or(err, errInvalidTime)
}

// listDateLayouts returns the layouts that date may have. In first/second/year, a number above 12 determines the file's order.
func (p *timeParser) listDateLayouts(date string) ([]string, error) {
	match := localDatePattern.FindStringSubmatch(date)
	if match == nil {
		return dateLayouts, nil
	}
	first, _ := strconv.Atoi(match[1]) // localDatePattern captures only digits.
	second, _ := strconv.Atoi(match[2])
	p.isDayFirst, p.isMonthFirst = p.isDayFirst || first > 12, p.isMonthFirst || second > 12
	switch {
	case len(match[3]) == 2:
		return nil, errors.New("has a two-digit year, so the order of its year, month and day is unknown; " + timeFormatHint)
	case p.isDayFirst && p.isMonthFirst:
		return nil, errors.New("has the day and the month in another order than an earlier row; " + timeFormatHint)
	case p.isDayFirst:
		return []string{"2/1/2006", "2-1-2006"}, nil
	case p.isMonthFirst || first == second:
		return []string{"1/2/2006", "1-2-2006"}, nil
	}
	return nil, errAmbiguousDateOrder
}
