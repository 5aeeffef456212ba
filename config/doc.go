// Package config decodes YAML into structs that each package declares for its own part of a scenario.
// The same declarations give the resolved file, the JSON Schema and the list of keys.
//
// A section is a struct whose value, as constructed, holds the defaults. Its exported fields carry tags:
//
//	yaml:"key"        the key; ",omitempty" omits a zero value from the resolved scenario,
//	                  ",inline" merges an embedded struct's keys, and "-" hides the field
//	help:"..."        one sentence, for the schema and the reference; every key has one
//	min:"1"           inclusive bounds, in the field's own syntax; above:"0s" is an exclusive minimum.
//	max:"30d"         A Time has min 0 unless it states another
//	enum:"a,b"        the allowed values of a string
//	required:"true"   the key has no default
//	only:"pow,hybrid" the consensus modes under which the key has an effect
//	or_with:"gossip"  a feature with which the key has an effect under any other consensus too
//	shorthand:"true"  a plain name may stand for {kind: name}, in a [Choice]
//
// A field is a bool, a signed integer, a float, a string, a [Scalar], a [Path], a [Choice], a struct,
// a pointer to one of those (nil when the key is absent), a slice, or a map with string keys.
// A section implements [Checker] for constraints that tags cannot state.
//
// A key path is the dotted name of a key, such as faults.0.nodes. An override is a key path with a value, as given to --set.
package config
