package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// kindKey is the key that selects the kind of a [Choice].
const kindKey = "kind"

// Kind is one of the alternatives that a `kind` key selects from. The kinds registered for one interface are a family.
type Kind struct {
	Name string
	Help string
	// New returns a pointer to a new section of this kind, which holds its defaults.
	New func() any
}

// kindsByFamily holds the kinds of each interface type, sorted by name.
var kindsByFamily = map[reflect.Type][]Kind{}

// Register adds a kind to the family of the interface T. Call it from init, or before loading scenarios.
// newDefaults returns a pointer to a new struct that holds the kind's keys.
// It panics if name is already registered, or if the struct breaks a rule of this package.
func Register[T any](name, help string, newDefaults func() T) {
	family := reflect.TypeFor[T]()
	compareName := func(kind Kind, name string) int { return strings.Compare(kind.Name, name) }
	index, isRegistered := slices.BinarySearchFunc(kindsByFamily[family], name, compareName)
	if isRegistered {
		panic(fmt.Sprintf("config: %v already has a kind %q", family, name))
	}

	kind := Kind{Name: name, Help: help, New: func() any { return newDefaults() }}
	if err := validateKind(kind); err != nil {
		panic(fmt.Sprintf("config: the kind %q of %v: %v", name, family, err))
	}
	kindsByFamily[family] = slices.Insert(kindsByFamily[family], index, kind)
}

// Choice is a section whose `kind` key selects its type from the family of T.
type Choice[T any] struct {
	Kind  string
	Value T
}

// NewChoice returns a registered kind with its defaults. It panics if name is not registered.
func NewChoice[T any](name string) Choice[T] {
	var choice Choice[T]
	if !choice.selectKind(name) {
		panic(fmt.Sprintf("config: %v has no kind %q", reflect.TypeFor[T](), name))
	}
	return choice
}

// Chooser is a pointer to a [Choice] of any family.
type Chooser interface {
	// Kinds returns the family, sorted by name.
	Kinds() []Kind
	// SelectedKind returns the name of the kind and a pointer to its section.
	SelectedKind() (name string, section any)
	// selectKind sets a kind with its defaults, and reports whether the family has it.
	selectKind(name string) bool
}

// Kinds implements [Chooser].
func (*Choice[T]) Kinds() []Kind { return kindsByFamily[reflect.TypeFor[T]()] }

// SelectedKind implements [Chooser].
func (c *Choice[T]) SelectedKind() (name string, section any) { return c.Kind, c.Value }

func (c *Choice[T]) selectKind(name string) bool {
	for _, kind := range c.Kinds() {
		if kind.Name == name {
			c.Kind = name
			c.Value = kind.New().(T)
			return true
		}
	}
	return false
}

func listKindNames(chooser Chooser) []string {
	var names []string
	for _, kind := range chooser.Kinds() {
		names = append(names, kind.Name)
	}
	return names
}
