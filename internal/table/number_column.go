package table

import (
	"fmt"
	"strings"
)

// NumberColumn collects the numbers of one column of a streamed file. It parses those of the form 1,234 or 1.234 last, since the
// other numbers determine their values. The zero value is an empty column.
type NumberColumn struct {
	// Name describes a value in an error, as in "score".
	Name string

	format         NumberFormat
	values         []float64
	ambiguousCells []ambiguousCell
}

// ambiguousCell is the text of values[index].
type ambiguousCell struct {
	text        string
	index, line int
}

// Append adds the number in a cell on the given line.
func (c *NumberColumn) Append(text string, line int) error {
	if IsAmbiguous(text) {
		// The text is cloned so that it does not retain its whole line.
		c.ambiguousCells = append(c.ambiguousCells, ambiguousCell{text: strings.Clone(text), index: len(c.values), line: line})
		c.values = append(c.values, 0)
		return nil
	}

	c.format.Observe(text)
	value, err := c.parseCell(text)
	c.values = append(c.values, value)
	return err
}

// ResolveValues returns the numbers in the order in which they were appended. Its error starts with path and a line number.
func (c *NumberColumn) ResolveValues(path string) ([]float64, error) {
	for _, cell := range c.ambiguousCells {
		value, err := c.parseCell(cell.text)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, cell.line, err)
		}
		c.values[cell.index] = value
	}
	return c.values, nil
}

func (c *NumberColumn) parseCell(text string) (float64, error) {
	value, err := c.format.Parse(text)
	if err != nil {
		return 0, fmt.Errorf("the %s %.40q %w", c.Name, text, err)
	}
	return value, nil
}
