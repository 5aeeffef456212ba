package actionlog

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/internal/textfile"
)

// maxFileBytes limits a file to about 7 million rows.
const maxFileBytes = 256 << 20

// Entry is one decision.
type Entry struct {
	// Position is the height or the round at which the decision was made.
	Position int64
	// Action is an index into the role's action names.
	Action int
}

// fileRow is an [Entry] as it is stored.
type fileRow struct {
	Position *int64 `json:"position"`
	Action   string `json:"action"`
}

// WriteFile stores entries at path. actionNames has the name of each action index.
func WriteFile(path string, entries []Entry, actionNames []string) error {
	var content bytes.Buffer
	for _, entry := range entries {
		if err := json.MarshalWrite(&content, fileRow{Position: &entry.Position, Action: actionNames[entry.Action]}); err != nil {
			return err
		}
		content.WriteByte('\n')
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}

// ReadFile returns the entries at path, of which there is at least one. Entry i is line i+1.
func ReadFile(path string, actionNames []string) ([]Entry, error) {
	text, err := textfile.ReadText(path, maxFileBytes)
	if err != nil {
		return nil, err
	}

	var entries []Entry
	for line := range bytes.Lines(bytes.TrimRight(text, " \r\n")) {
		entry, err := parseEntry(line, actionNames)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, len(entries)+1, err)
		}
		entries = append(entries, entry)
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("%s contains no action", path)
	}
	return entries, nil
}

func parseEntry(line []byte, actionNames []string) (Entry, error) {
	var row fileRow
	if err := json.Unmarshal(line, &row, json.RejectUnknownMembers(true)); err != nil {
		return Entry{}, fmt.Errorf("expected a JSON object with position and action: %w", err)
	}
	if row.Position == nil || *row.Position < 0 {
		return Entry{}, fmt.Errorf("position is missing or negative in %.80q", bytes.TrimSpace(line))
	}
	action := slices.Index(actionNames, row.Action)
	if action < 0 {
		return Entry{}, fmt.Errorf("the action is %.40q, expected one of %s", row.Action, strings.Join(actionNames, ", "))
	}
	return Entry{Position: *row.Position, Action: action}, nil
}

// Cursor returns the actions of Entries in order.
type Cursor struct {
	Entries   []Entry
	nextIndex int
}

// TakeAction returns the next action. It returns an error if there is none, or if it was not recorded at position.
func (c *Cursor) TakeAction(position int64) (int, error) {
	const remedy = "replay them with the scenario and the seed with which they were recorded"
	if c.nextIndex == len(c.Entries) {
		return 0, fmt.Errorf("the %d recorded actions end before position %d; %s", len(c.Entries), position, remedy)
	}

	entry := c.Entries[c.nextIndex]
	c.nextIndex++
	if entry.Position != position {
		return 0, fmt.Errorf("line %d of the recorded actions has position %d, expected %d; %s", c.nextIndex, entry.Position, position, remedy)
	}
	return entry.Action, nil
}
