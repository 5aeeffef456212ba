package units

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// nodeRangePattern captures the first node and the optional last node of a range such as n16-n18.
var nodeRangePattern = regexp.MustCompile(`^(?i)(n\d+)(?:\s*[-–]\s*(n\d+))?$`)

// Selection is either an explicit set of nodes or a number of nodes to draw at random from the run's seed.
// Resolving a scenario replaces each count with the nodes drawn.
type Selection struct {
	// Count is the number of nodes to draw, or 0 if Nodes lists them.
	Count int
	// Nodes is in ascending order, without duplicates.
	Nodes []Node
}

// SelectNodes returns the selection of nodes, which may be in any order and contain duplicates.
func SelectNodes(nodes ...Node) Selection {
	sortedNodes := slices.Sorted(slices.Values(nodes))
	return Selection{Nodes: slices.Compact(sortedNodes)}
}

// IsEmpty reports whether s has neither a count nor any nodes.
func (s Selection) IsEmpty() bool { return s.Count == 0 && len(s.Nodes) == 0 }

// Contains reports whether node is in s.Nodes.
func (s Selection) Contains(node Node) bool {
	_, found := slices.BinarySearch(s.Nodes, node)
	return found
}

// String formats s as a count, or as nodes and ranges such as "n3, n16-n18".
func (s Selection) String() string {
	if len(s.Nodes) == 0 {
		return strconv.Itoa(s.Count)
	}

	var ranges []string
	for firstIndex := 0; firstIndex < len(s.Nodes); {
		lastIndex := firstIndex
		for lastIndex+1 < len(s.Nodes) && s.Nodes[lastIndex+1] == s.Nodes[lastIndex]+1 {
			lastIndex++
		}

		rangeText := s.Nodes[firstIndex].String()
		if lastIndex > firstIndex {
			rangeText += "-" + s.Nodes[lastIndex].String()
		}
		ranges = append(ranges, rangeText)
		firstIndex = lastIndex + 1
	}
	return strings.Join(ranges, ", ")
}

// Set parses a count of 1 or more, or a comma-separated list of nodes and ranges in which no node occurs twice.
func (s *Selection) Set(text string) error {
	if !signedDecimalPattern.MatchString(strings.TrimSpace(text)) {
		nodes, err := parseNodeList(text)
		*s = Selection{Nodes: nodes}
		return err
	}

	count, err := ParseInteger(text)
	if err != nil {
		return err
	}
	if count < 1 {
		return fmt.Errorf("%s selects no node; give a count of 1 or more, or names such as n0 or n16-n18", text)
	}
	*s = Selection{Count: int(count)}
	return nil
}

// Type returns the name of the quantity for help texts.
func (Selection) Type() string { return "selection" }

// parseNodeList parses comma-separated nodes and ranges, and returns the nodes in ascending order.
// It rejects a duplicate at once, so the result never grows beyond MaxNodes, however long text is.
func parseNodeList(text string) ([]Node, error) {
	var nodes []Node
	var isSelected []bool // indexed by node
	for item := range strings.SplitSeq(text, ",") {
		first, last, err := parseNodeRange(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}

		if missingCount := int(last) + 1 - len(isSelected); missingCount > 0 {
			isSelected = append(isSelected, make([]bool, missingCount)...)
		}
		for node := first; node <= last; node++ {
			if isSelected[node] {
				return nil, fmt.Errorf("%s is selected twice", node)
			}
			isSelected[node] = true
			nodes = append(nodes, node)
		}
	}

	slices.Sort(nodes)
	return nodes, nil
}

// parseNodeRange parses an inclusive range such as n16-n18, or a single node, for which first equals last.
func parseNodeRange(text string) (first, last Node, err error) {
	match := nodeRangePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, 0, fmt.Errorf("%.60q selects no node; write n3, n16-n18, a list of those, or a count", text)
	}
	firstName, lastName := match[1], match[2]
	if lastName == "" {
		lastName = firstName
	}

	if err := first.UnmarshalText([]byte(firstName)); err != nil {
		return 0, 0, err
	}
	if err := last.UnmarshalText([]byte(lastName)); err != nil {
		return 0, 0, err
	}
	if first > last {
		return 0, 0, fmt.Errorf("the range %s is in descending order; write %s-%s", text, last, first)
	}
	return first, last, nil
}
