// Package testenv owns the helpers that the tests of several packages share.
//
// It also locates test dependencies outside the repository, such as data files and programs. If one is missing, the test is
// skipped, or fails when the environment has CI=true, so that CI never passes by skipping tests.
package testenv
