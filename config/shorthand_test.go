package config

import (
	"strings"
	"testing"
)

type scheduler interface{ isScheduler() }

type fifoScheduler struct{}

type weightedScheduler struct {
	Weight int `yaml:"weight" help:"The weight."`
}

func (*fifoScheduler) isScheduler()     {}
func (*weightedScheduler) isScheduler() {}

func registerSchedulers(t *testing.T) {
	t.Helper()
	t.Cleanup(func() { clear(kindsByFamily) })
	Register("fifo", "First in, first out.", func() scheduler { return &fifoScheduler{} })
	Register("weighted", "By weight.", func() scheduler { return &weightedScheduler{Weight: 1} })
}

type schedulerDocument struct {
	Scheduler Choice[scheduler] `yaml:"scheduler" shorthand:"true" help:"The scheduler."`
	Name      string            `yaml:"name,omitempty" help:"A name."`
}

func TestShorthandEqualsKindMapping(t *testing.T) {
	registerSchedulers(t)
	cases := []struct{ text, override, expected string }{
		{text: "scheduler: FIFO", expected: "scheduler: fifo\n"},
		{text: "scheduler: {kind: fifo}", expected: "scheduler: fifo\n"},
		{text: "scheduler: weighted", expected: "scheduler:\n  kind: weighted\n  weight: 1\n"},
		{text: "scheduler: weighted", override: "scheduler.weight=3", expected: "scheduler:\n  kind: weighted\n  weight: 3\n"},
		{text: "scheduler: {kind: weighted, weight: 3}", override: "scheduler=fifo", expected: "scheduler: fifo\n"},
		{text: "scheduler: weighted", override: "scheduler.kind=fifo", expected: "scheduler: fifo\n"},
		{text: "scheduler: lifo", expected: `test.yaml:1: scheduler: "lifo" is not a kind`},
		{text: "name: a", override: "scheduler.x=3", expected: "--set scheduler.x=3: scheduler.x: unknown key; the kind fifo has no keys"},
		{text: "scheduler: {knd: weighted}", expected: `test.yaml:1: scheduler.knd: unknown key; did you mean "kind"?`},
		{text: "name: a", override: "name.first=b", expected: `--set name.first=b: name.first: name is "a", which has no key "first"`},
	}
	for _, c := range cases {
		document, err := ParseDocument("test.yaml", []byte(c.text))
		if err == nil {
			document, err = document.ApplyOverrides(strings.Fields(c.override)...)
		}
		if err != nil {
			t.Fatal(err)
		}

		target := &schedulerDocument{Scheduler: NewChoice[scheduler]("fifo")}
		decodeErr := document.Decode(target, "").Err()
		actual, _, _ := Encode(target, "")
		if decodeErr != nil {
			actual = []byte(decodeErr.Error())
		}
		if !strings.HasPrefix(string(actual), c.expected) {
			t.Errorf("%q with %q gives %q, expected %q", c.text, c.override, actual, c.expected)
		}
	}
}
