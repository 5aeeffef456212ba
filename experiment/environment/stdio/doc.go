// Package stdio serves environments to an agent in another process, over a pair of byte streams.
// docs/environments.md specifies the protocol.
package stdio
