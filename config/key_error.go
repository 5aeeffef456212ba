package config

import "fmt"

// KeyError attributes an error to a key of the section that returns it, so that the message can give the key's line.
// Combine several with [errors.Join].
type KeyError struct {
	// Key is a key path relative to the section.
	Key string
	Err error
}

// Errorf returns a [KeyError] with a formatted message.
func Errorf(key, format string, args ...any) error {
	return &KeyError{Key: key, Err: fmt.Errorf(format, args...)}
}

// WrapKeyError attributes err to key, and returns nil if err is nil. The keys of the KeyErrors inside err become relative to key.
func WrapKeyError(key string, err error) error {
	if err == nil {
		return nil
	}
	return &KeyError{Key: key, Err: err}
}

func (e *KeyError) Error() string { return e.Key + ": " + e.Err.Error() }

func (e *KeyError) Unwrap() error { return e.Err }

// JoinKey appends key to a key path. Either may be empty.
func JoinKey(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}
