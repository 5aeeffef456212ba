package cli

import (
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/wavetank/wavetank/units"
)

// normalizeDecimalInteger parses text as a scenario file would, and returns it without spaces, underscores or leading zeros.
// A leading zero, such as in the output of seq -w, does not select octal.
func normalizeDecimalInteger(text string) (string, error) {
	value, err := units.ParseInteger(text)
	if err != nil {
		return "", err
	}
	return strconv.FormatInt(value, 10), nil
}

// decimalValue wraps the value of an integer flag so that it is always parsed in base 10. By default, pflag parses "010" as 8.
type decimalValue struct{ pflag.Value }

// Set normalizes text, and passes it to the wrapped value.
func (v decimalValue) Set(text string) error {
	normalized, err := normalizeDecimalInteger(text)
	if err != nil {
		return err
	}
	return v.Value.Set(normalized)
}

// enforceDecimalFlags wraps every integer flag of cmd and of its descendants in a [decimalValue].
func enforceDecimalFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		switch flag.Value.Type() {
		case "int", "int64":
			flag.Value = decimalValue{Value: flag.Value}
		}
	})

	for _, subcommand := range cmd.Commands() {
		enforceDecimalFlags(subcommand)
	}
}
