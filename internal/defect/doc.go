// Package defect enumerates the bugs that tests inject into the PBFT replica, to prove that the fault search and the
// safety checker can detect a violation. No scenario key or command-line flag enables them.
package defect
