// Package archtest owns the tests that enforce the architecture: the order of the import layers, the dependencies that a
// package may have, the purity of the state machines, and the portability of floating-point arithmetic.
//
// The tests name a package by its path relative to the module root, such as "engine/tcp".
package archtest
