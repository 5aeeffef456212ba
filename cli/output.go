package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/rs/zerolog"

	"github.com/wavetank/wavetank/trace"
)

// printResult writes the result of a command to standard output. For JSON output it encodes result, and otherwise it calls writeText.
// The text is buffered and then written in one call, so writeText can ignore write errors and a full disk is still reported.
func (a *app) printResult(result any, writeText func(w io.Writer)) error {
	if a.isJSONOutput {
		return a.printJSON(result)
	}

	var text bytes.Buffer
	writeText(&text)
	_, err := text.WriteTo(a.stdout)
	return err
}

// printResultInFormat is [app.printResult] for a command that has --format, where --format json is equivalent to --json.
func (a *app) printResultInFormat(format tableFormat, result any, writeText func(w io.Writer)) error {
	if format == tableFormatJSON {
		return a.printJSON(result)
	}
	return a.printResult(result, writeText)
}

func (a *app) printJSON(result any) error {
	document, err := trace.FormatJSON(result)
	if err != nil {
		return err
	}
	_, err = a.stdout.Write(document)
	return err
}

// announceAddress writes a listen address to standard error, so that the user or a script can connect to it.
// If logging is enabled, it writes a JSON log line, so that the stream has a single format. The line is written at every log level.
func (a *app) announceAddress(ctx context.Context, message, address string) {
	logger := zerolog.Ctx(ctx)
	if logger.GetLevel() == zerolog.Disabled {
		fmt.Fprintln(a.stderr, message, address)
		return
	}
	logger.Log().Str("level", "info").Str("address", address).Msg(message)
}
