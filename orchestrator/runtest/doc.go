// Package runtest runs scenarios in tests, including the tests of protocols, adversaries and rules that are defined outside this module.
//
// [Resolve] builds a scenario from YAML, and [Same] requires that an engine, such as [Cluster], produces the same trace as the
// memory engine:
//
//	result := runtest.Same(t, runtest.Cluster(t, 3), runtest.Resolve(t, scenarioYAML))
//
// [RequireDeterministic] repeats a run in memory, and reports the first row that differs.
//
// An override is a string of the form key.path=value that replaces one key of the YAML.
package runtest
