// Package cli implements the wavetank command line. It parses flags, calls the other packages, and prints their results.
//
// An external program can register its own adversaries and difficulty rules, and then call [Main].
//
// To add a command, write its constructor and add it to a list in commands.go. Every command follows these conventions:
//
//   - It prints its result with app.printResult, which implements --json. Standard output contains the result, and standard
//     error contains progress, logs, notes and errors.
//   - An error that it returns is printed and treated as bad input. To select another exit code, it returns an exitCode.
//   - In a flag's description, the word in backquotes is the placeholder that --help shows for the flag's value.
//
// Terms:
//
//   - Text output is the human-readable form of a result. Unlike the keys of the JSON form, it may change between releases.
//   - An override is a "key.path=value" string, from --set or --seed, that replaces the value of a scenario key.
//   - A bundled example is a scenario that is embedded in the program. Its name is accepted in place of a scenario file.
//   - A command group, such as train, has subcommands and no action of its own.
//   - A metric is a number in a result. A figure is a chart in a report.
package cli
