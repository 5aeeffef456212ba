package cli

import (
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// singleValue wraps the value of a flag that takes one value, or one for each key. By default, pflag silently keeps only the last.
type singleValue struct {
	pflag.Value
	// textByKey contains the values that were set. The key is "" unless the flag is a map.
	textByKey map[string]string
}

// Set passes text to the wrapped value, unless that would replace a different value.
func (v singleValue) Set(text string) error {
	for key, entry := range v.splitEntries(text) {
		if earlier, isSet := v.textByKey[key]; isSet && earlier != entry {
			return fmt.Errorf("it takes one value, and is already set to %q", earlier)
		}
		v.textByKey[key] = entry
	}
	return v.Value.Set(text)
}

// splitEntries returns an iterator over the keys that text sets, each with its part of text.
func (v singleValue) splitEntries(text string) iter.Seq2[string, string] {
	return func(yield func(key, entry string) bool) {
		if v.Type() != "stringToString" {
			yield("", text)
			return
		}
		for entry := range strings.SplitSeq(text, ",") {
			key, _, hasKey := strings.Cut(entry, "=")
			if hasKey && !yield(key, entry) {
				return
			}
		}
	}
}

// rejectRepeatedFlags wraps every flag of cmd and of its descendants in a [singleValue], unless it is a list or a boolean.
func rejectRepeatedFlags(cmd *cobra.Command) {
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_, isList := flag.Value.(pflag.SliceValue)
		if isList || flag.Value.Type() == "bool" {
			return
		}
		flag.Value = singleValue{Value: flag.Value, textByKey: map[string]string{}}
		if flag.DefValue == "0s" {
			flag.DefValue = "0" // --help omits a default of zero, but does not recognize a wrapped duration
		}
	})

	for _, subcommand := range cmd.Commands() {
		rejectRepeatedFlags(subcommand)
	}
}
