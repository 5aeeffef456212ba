// Package clitest owns the harness of the end-to-end tests, which run the built wavetank binary from bash as a user does.
// It also has the fixtures that tests of the main module share with tests of the nested module integration.
//
// A test package calls [BuildBinaryAndRunTests] from TestMain, and each test creates a [Shell].
package clitest
