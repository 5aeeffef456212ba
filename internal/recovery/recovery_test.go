package recovery

import (
	"errors"
	"io"
	"regexp"
	"testing"
)

func TestCallReturnsErrorOfFunction(t *testing.T) {
	for _, expected := range []error{nil, io.EOF} {
		actual := Call(func() error { return expected })
		if !errors.Is(actual, expected) {
			t.Errorf("Call = %v, expected %v", actual, expected)
		}
	}
}

func TestCallReportsValueAndLocationOfPanic(t *testing.T) {
	var errorByName map[string]error
	var errorPointer *error
	for expectedValue, function := range map[string]func() error{
		"explicit":    func() error { panic("explicit") },
		"nil map":     func() error { errorByName["a"] = io.EOF; return nil },
		"nil pointer": func() error { return *errorPointer },
	} {
		err := Call(function)
		pattern := regexp.MustCompile(`^panic at recovery_test\.go:\d+: .*` + expectedValue)
		if err == nil || !pattern.MatchString(err.Error()) {
			t.Errorf("Call = %v, expected a match of %s", err, pattern)
		}
	}
}
