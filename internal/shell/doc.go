// Package shell quotes arguments for a POSIX shell, so that the commands suggested in messages can be pasted and run.
package shell
