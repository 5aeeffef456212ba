// Package stress searches random fault schedules for one in which a protocol violates safety, fails to make progress or panics.
//
// A [Search] generates one schedule per seed, from a user's scenario or from a PBFT [Committee], and runs it on the memory engine.
// It stops at the first failure, shrinks it, and returns it as a scenario file.
//
// Terms:
//
//   - A schedule is a scenario with random faults. They all end, except for crashes within the protocol's tolerance. Adversaries may
//     attack until the run ends.
//   - A time unit is the scale of the start times and durations of a schedule's faults. It stands for one timeout of the protocol.
//   - The recovery period is the time from the end of the last temporary fault to the end of the run.
//   - f is the number of faulty validators that a committee of n validators tolerates, (n-1)/3.
package stress
