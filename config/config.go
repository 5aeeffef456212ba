package config

// Scalar is a value that parses and formats its own one-line syntax, as the types in units do.
// It is also a command-line flag value.
type Scalar interface {
	// Set parses text into the value.
	Set(text string) error
	// String formats the value so that Set parses it back.
	String() string
	// Type returns the name of the syntax, such as time, for the schema and the reference.
	Type() string
}

// Checker is a section with constraints of its own.
type Checker interface {
	// Check validates the section. It is called after all keys of the section were decoded without error.
	// A [KeyError] attributes the error to one key.
	Check() error
}
