package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

type baseSection struct {
	Rate float64 `yaml:"rate"`
}

type sectionWith[T any] struct {
	baseSection `yaml:",inline"`
	Value       T `yaml:"value"`
}

type recursiveSection struct {
	Children []recursiveSection `yaml:"children,omitempty"`
	Named    map[string]Path    `yaml:"named"`
	Choice   Choice[error]      `yaml:"choice"`
	Hidden   func()             `yaml:"-"`
}

func newSection[T any]() any { return new(T) }

// registerAndRecover registers a kind, clears the registry, and returns the value that Register panicked with, or nil.
func registerAndRecover(name string, newDefaults func() any) (panicValue any) {
	defer func() {
		clear(kindsByFamily)
		panicValue = recover()
	}()
	Register(name, "", newDefaults)
	return nil
}

func TestRegisterRejectsUnsupportedSections(t *testing.T) {
	type duplicateKey struct {
		baseSection `yaml:",inline"`
		Own         int `yaml:"rate"`
	}
	type reservedKey struct {
		Kind string `yaml:"kind"`
	}
	type uppercaseKey struct {
		N int `yaml:"maxLead"`
	}
	type unexportedField struct {
		n int `yaml:"n"`
	}
	type omittedKey struct {
		N int `yaml:"n,omitempty"`
	}
	sharedSection := &baseSection{}
	constructorByMessage := map[string]func() any{
		`field Own: the key "rate" is already in use`:  newSection[duplicateKey],
		`field Kind: the key "kind" is already in use`: newSection[reservedKey],
		`"maxLead" may contain only lowercase`:         newSection[uppercaseKey],
		`field baseSection: embed a struct`:            newSection[struct{ baseSection }],
		`field N: it needs a tag`:                      newSection[struct{ N int }],
		`not support the type uint64`:                  newSection[sectionWith[[]uint64]],
		`not support the type time.Duration`:           newSection[sectionWith[time.Duration]],
		`not support the type time.Time`:               newSection[sectionWith[*time.Time]],
		`not support the type map[int]bool`:            newSection[sectionWith[map[int]bool]],
		`must be exported`:                             func() any { return &unexportedField{n: 1} },
		`needs a default of zero`:                      func() any { return &omittedKey{N: 1} },
		`a pointer to a struct`:                        func() any { return baseSection{} },
		`a new struct at each call`:                    func() any { return sharedSection },
	}
	for expected, newDefaults := range constructorByMessage {
		actual := fmt.Sprint(registerAndRecover("mine", newDefaults))
		if !strings.Contains(actual, expected) || !strings.Contains(actual, `"mine"`) {
			t.Errorf("Register panicked with %q, expected the kind's name and %q", actual, expected)
		}
	}
}

func TestRegisterRejectsUppercaseName(t *testing.T) {
	const expected = "its name may contain only lowercase"
	if actual := fmt.Sprint(registerAndRecover("Mine", newSection[baseSection])); !strings.Contains(actual, expected) {
		t.Errorf("Register panicked with %q, expected %q", actual, expected)
	}
}

func TestRegisterAcceptsEmptyNestedAndRecursiveSections(t *testing.T) {
	for _, newDefaults := range []func() any{newSection[struct{}], newSection[sectionWith[baseSection]], newSection[recursiveSection]} {
		if panicValue := registerAndRecover("my-kind_2", newDefaults); panicValue != nil {
			t.Errorf("registering %T panicked with %v", newDefaults(), panicValue)
		}
	}
}
