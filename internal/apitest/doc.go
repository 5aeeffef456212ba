// Package apitest tests, from outside their packages, the Go names that docs/stability.md promises to keep.
// A change that breaks these tests also breaks users' programs: revert the change, and do not edit the tests to match it.
package apitest
