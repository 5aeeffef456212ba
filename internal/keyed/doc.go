// Package keyed is the only source of randomness in a run. It is a counter-based generator built on SplitMix64
// (Steele, Lea and Flood, 2014).
//
// A draw is one random value. It is a pure function of a [Key] and a counter, and a key is derived from the run's seed,
// a purpose string and any number of integer IDs:
//
//	keyed.New(seed, "latency").With(sender).With(receiver).Float(frameIndex)
//
// No draw depends on another. Adding an adversary or a trace option therefore leaves the other draws of a run unchanged,
// and variants of a scenario with the same seed form paired samples. Changing a purpose string changes every draw under it.
package keyed
