// Package recovery converts a panic in registered code, such as a user's controller or trust model, to an error.
package recovery
