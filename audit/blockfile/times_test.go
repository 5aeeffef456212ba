package blockfile

import "testing"

func TestParseSecondsAcceptsUnambiguousFormats(t *testing.T) {
	const expected = 1741007073 // 2025-03-03 13:04:33 UTC
	for _, text := range []string{
		"1741007073",
		"1741007073000",
		"1,741,007,073",
		"1741007073.0",
		"2025-03-03 13:04:33",
		"2025/03/03 13:04:33",
		"2025-03-03T13:04:33.000Z",
		"2025-03-03 13:04:33 UTC",
		"2025-03-03 13:04:33.000 UTC",
		"2025-03-03 13:04:33+00:00",
		"2025-03-03 13:04:33+00",
		"2025-03-03 14:04:33 +0100",
		"2025-03-03T08:04:33-05:00",
		"2025-03-03 1:04:33 PM",
		"2025-03-03 01:04:33 pm",
		"2025-03-03 1:04:33\u202fPM",
		"Mon, 03 Mar 2025 13:04:33 GMT",
		"3 Mar 2025 13:04:33",
		"03.03.2025 13:04:33",
		"March 3, 2025 1:04:33 PM",
		"Mar 3, 2025, 1:04:33 PM",
		"03-Mar-2025 13:04:33",
		"Mar-03-2025 01:04:33 PM +UTC",
		"2025-03-03 14:04:33 +0100 CET",
		"Monday, March 3, 2025 1:04:33 PM",
		"/Date(1741007073000)/",
		"2025.03.03 13:04:33",
		"3/3/2025 1:04:33 PM",
		"Mon Mar  3 13:04:33 UTC 2025",
		"Mon Mar  3 13:04:33 2025",
		"20250303130433",
		"20250303T130433Z",
		"20250303 13:04:33",
		"2025-03-03 13:04:33 (UTC)",
		"2025-03-03 14:04:33 UTC+1",
		"Mon Mar 03 2025 09:34:33 GMT-0330 (Newfoundland Standard Time)",
	} {
		actual, err := new(timeParser).parseSeconds(text)
		if err != nil || actual != expected {
			t.Errorf("parseSeconds(%q) = %.0f, %v; expected %d", text, actual, err, expected)
		}
	}
}

func TestParseSecondsRejectsAmbiguousOrInvalidText(t *testing.T) {
	for _, text := range []string{
		"2025-03-03 14:04:33 CET", "3/4/2025 1:04:33 PM", "03-04-2025 13:04", "13/3/25 13:04", "250303130433", "202513031304",
		"13:04:33", "2025-02-30 13:04:33", "-5", "",
	} {
		if actual, err := new(timeParser).parseSeconds(text); err == nil {
			t.Errorf("parseSeconds(%q) = %.0f, expected an error", text, actual)
		}
	}
}

func TestReadTakesDateOrderFromAnyRowOfFile(t *testing.T) {
	const expected = 1741007040 // 2025-03-03 13:04 UTC
	for _, times := range [][2]string{{"3/4/2025 1:04 PM", "3/13/2025 1:04 PM"}, {"04-03-2025 13:04", "13-03-2025 13:04"}} {
		list, err := readTexts(t, map[string]string{"time": "Found at"}, "found at,diff\n"+times[0]+",1\n"+times[1]+",1\n")
		if err != nil {
			t.Fatal(err)
		}
		for i, dayCount := range []float64{1, 10} {
			if actual := (list.Blocks[i].TimeSeconds - expected) / (24 * secondsPerHour); actual != dayCount {
				t.Errorf("%q is %v days after March 3, expected %v", times[i], actual, dayCount)
			}
		}
	}
}

func TestEqualDayAndMonthDoNotDetermineDateOrder(t *testing.T) {
	_, err := readTexts(t, nil, "time,diff\n3/3/2025 10:00,1\n4/3/2025 10:00,1\n")
	assertErrorContains(t, err, `list0:3: the time "4/3/2025 10:00" may have the day or the month first`)
}
