package units

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// textValue is a pointer to a quantity that parses and formats its own text.
type textValue interface {
	Set(text string) error
	String() string
}

func TestSetAcceptsValidText(t *testing.T) {
	testCases := []struct {
		value    textValue
		input    string
		expected string
	}{
		{value: new(Time), input: "90m", expected: "1h30m"},
		{value: new(Time), input: "1.5 Days", expected: "1d12h"},
		{value: new(Time), input: "0.25s", expected: "250ms"},
		{value: new(Time), input: "1h 30m", expected: "1h30m"},
		{value: new(Time), input: "-2s", expected: "-2s"},
		{value: new(Time), input: "0.0015s", expected: "1.5ms"},
		{value: new(Time), input: "1H30M", expected: "1h30m"},
		{value: new(Span), input: "144 Blocks", expected: "144 blocks"},
		{value: new(Span), input: "1 round", expected: "1 rounds"},
		{value: new(Span), input: "30d", expected: "30d"},
		{value: new(Share), input: "0.07", expected: "7%"},
		{value: new(Share), input: "30 %", expected: "30%"},
		{value: new(Share), input: "1", expected: "100%"},
		{value: new(Ratio), input: "1.5", expected: "150%"},
		{value: new(ByteSize), input: "8mb", expected: "8MB"},
		{value: new(ByteSize), input: "1.5 MB", expected: "1500kB"},
		{value: new(ByteSize), input: "1KiB", expected: "1024B"},
		{value: new(BitRate), input: "100Mbps", expected: "100Mbit"},
		{value: new(BitRate), input: "Unlimited", expected: "unlimited"},
		{value: new(Selection), input: "n18, N3, n16 - n17", expected: "n3, n16-n18"},
		{value: new(Selection), input: "5", expected: "5"},
	}
	for _, testCase := range testCases {
		err := testCase.value.Set(testCase.input)
		if actual := testCase.value.String(); err != nil || actual != testCase.expected {
			t.Errorf("%T.Set(%q) gives %q (error %v), expected %q", testCase.value, testCase.input, actual, err, testCase.expected)
		}
	}
}

func TestSetRejectsInvalidText(t *testing.T) {
	testCases := []struct {
		value         textValue
		input         string
		expectedError string
	}{
		{value: new(Time), input: "30", expectedError: "a number and a unit"},
		{value: new(Time), input: "1y", expectedError: "not a time"},
		{value: new(Time), input: "", expectedError: "not a time"},
		{value: new(Time), input: "0.1us", expectedError: "finer"},
		{value: new(Time), input: "99999999999999999999d", expectedError: "exceeds the limit"},
		{value: new(Time), input: "3M", expectedError: "months or minutes"},
		{value: new(Span), input: "144", expectedError: "144 blocks"},
		{value: new(Span), input: "-1h", expectedError: "negative"},
		{value: new(Share), input: "30", expectedError: "write 30% or 0.3"},
		{value: new(Share), input: "130%", expectedError: "more than 100%"},
		{value: new(Share), input: "NaN", expectedError: "not a share"},
		{value: new(Share), input: "0,3", expectedError: "not a share"},
		{value: new(Share), input: "-1%", expectedError: "not a share"},
		{value: new(ByteSize), input: "8Mb", expectedError: "bits or bytes"},
		{value: new(ByteSize), input: "1000", expectedError: "not a size"},
		{value: new(ByteSize), input: "1Mbit", expectedError: "not a size"},
		{value: new(BitRate), input: "100MBps", expectedError: "not a rate"},
		{value: new(BitRate), input: "0bit", expectedError: "not a rate"},
		{value: new(Selection), input: "0", expectedError: "no node"},
		{value: new(Selection), input: "n5-n2", expectedError: "descending order"},
		{value: new(Selection), input: "n1, n0-n2", expectedError: "twice"},
		{value: new(Selection), input: "16-18", expectedError: "n16-n18"},
		{value: new(Selection), input: "n0-n99999999", expectedError: "not a node"},
	}
	for _, testCase := range testCases {
		err := testCase.value.Set(testCase.input)
		if err == nil || !strings.Contains(err.Error(), testCase.expectedError) {
			t.Errorf("%T.Set(%q) = %v, expected an error containing %q", testCase.value, testCase.input, err, testCase.expectedError)
		}
	}
}

// requireRoundTrip fails the test unless parsing the formatted value returns the same value.
func requireRoundTrip[T comparable, Pointer interface {
	*T
	textValue
}](t *testing.T, value T) {
	t.Helper()
	text := Pointer(&value).String()

	var parsed T
	err := Pointer(&parsed).Set(text)
	if err != nil || parsed != value {
		t.Fatalf("%q parses as %#v (error %v), expected %#v", text, parsed, err, value)
	}
}

func TestFormattedValuesRoundTripExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		shift := random.UintN(50) // so that every order of magnitude occurs
		requireRoundTrip(t, Time(random.Int64N(int64(MaxTime))>>shift))
		requireRoundTrip(t, Share(random.Float64()/float64(int64(1)<<shift)))
		requireRoundTrip(t, Ratio(random.ExpFloat64()))
		requireRoundTrip(t, ByteSize(random.Int64N(1<<50)>>shift))
		requireRoundTrip(t, BitRate(random.Int64N(1<<50)>>shift))
	}
}

// FuzzSet checks that the formatted text of any accepted input is accepted too, and formats to itself.
func FuzzSet(f *testing.F) {
	for _, input := range []string{"1h 30.5m", "-2s", "144 blocks", "7%", "1e-9", "1.5 MiB", "100Mbps", "n1, n3-n9", "5"} {
		f.Add(input)
	}

	f.Fuzz(func(t *testing.T, input string) {
		for _, value := range []textValue{new(Time), new(Span), new(Ratio), new(Share), new(ByteSize), new(BitRate), new(Selection)} {
			if err := value.Set(input); err != nil {
				continue
			}
			expected := value.String()

			err := value.Set(expected)
			if actual := value.String(); err != nil || actual != expected {
				t.Errorf("%T from input %q: the round trip gives %q (error %v), expected %q", value, input, actual, err, expected)
			}
		}
	})
}
