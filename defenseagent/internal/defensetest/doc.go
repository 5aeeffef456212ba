// Package defensetest contains the helpers that the tests of defenseagent and of its subpackages share:
// resolved configs, synthetic rounds, and functions that replay a chain and compare the resulting rows.
package defensetest
