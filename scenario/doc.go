// Package scenario owns the keys of a scenario, and the validation that concerns several of them.
//
// Each package declares the type of its own keys, [Scenario] composes those types, and package config decodes YAML into them.
// To resolve a scenario is to decode and validate it, fill in the defaults that depend on other keys, and draw from the seed
// the graph, the link delays, the hashrates, and the nodes of each selection that is given as a count.
package scenario
