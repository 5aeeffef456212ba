package dataset

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/units"
)

// runKey is the secret from which a run's ID and names are derived. It is a hash of the whole trace and of the labels, so it cannot be
// computed from the features or from the seed.
type runKey [sha256.Size]byte

// deriveName returns prefix and 16 hexadecimal digits, which are a one-way function of the key, purpose and source.
// The prefix is a letter, so that no parser reads the name as a number.
func (k runKey) deriveName(prefix, purpose, source string) string {
	var buffer [128]byte
	message := append(buffer[:0], k[:]...)
	message = append(message, purpose...)
	message = append(message, 0)
	message = append(message, source...)
	hash := sha256.Sum256(message)
	return prefix + hex.EncodeToString(hash[:8])
}

func (k runKey) deriveRunID() string { return k.deriveName("r", "run", "") }

// identity is one name of a node in a data set.
type identity struct {
	name, role string
	// sourceName is the name in the trace: that of the node, or an alias.
	sourceName string
	node       units.Node
	isObserved bool
}

// nameMap replaces the names of one run, and records which of them occur in its features.
//
// A node that both votes and mines has two unrelated names. With one name, being a validator would be evidence of honest mining, since
// a mining adversary draws its nodes from outside the committee.
type nameMap struct {
	key        runKey
	identities []*identity
	// nodeByName has each node's identity as a validator, or else its only one. minerByName also has the aliases.
	nodeByName, minerByName map[string]*identity
}

func newNameMap(key runKey, scenario *storedScenario) *nameMap {
	names := &nameMap{key: key, nodeByName: map[string]*identity{}, minerByName: map[string]*identity{}}
	for _, node := range units.ListFirstNodes(scenario.nodeCount) {
		sourceName := node.String()
		if scenario.hasMining {
			names.addMiner(sourceName, node)
		}
		switch {
		case scenario.validators.Contains(node):
			names.nodeByName[sourceName] = names.addIdentity(RoleValidator, sourceName, node)
		case scenario.hasMining:
			names.nodeByName[sourceName] = names.minerByName[sourceName]
		default:
			names.nodeByName[sourceName] = names.addIdentity(RoleRelay, sourceName, node)
		}
	}
	return names
}

// addIdentity returns a new identity. A validator is observed from the start, because the committee is public.
func (m *nameMap) addIdentity(role, sourceName string, node units.Node) *identity {
	name := m.key.deriveName("x", role, sourceName)
	added := &identity{name: name, role: role, sourceName: sourceName, node: node, isObserved: role == RoleValidator}
	m.identities = append(m.identities, added)
	return added
}

// addMiner records that node mines under sourceName, unless that name is already known.
func (m *nameMap) addMiner(sourceName string, node units.Node) {
	if m.minerByName[sourceName] == nil {
		m.minerByName[sourceName] = m.addIdentity(RoleMiner, sourceName, node)
	}
}

// replaceNames returns text, which has the given content, with the new names.
func (m *nameMap) replaceNames(content contentKind, text string) string {
	switch {
	case text == "" || content == contentPlain:
		return text
	case content == contentBlock:
		// A block's ID is a hash of its miner's name, or contains text that tells a flawed or conflicting proposal.
		return m.key.deriveName("b", "block", text)
	case content == contentText:
		return embeddedNamePattern.ReplaceAllStringFunc(text, m.replaceEmbeddedName)
	case content == contentNode && m.nodeByName[text] != nil:
		return m.nodeByName[text].observeName()
	default:
		m.addMiner(text, units.NoNode)
		return m.minerByName[text].observeName()
	}
}

// observeName returns the name, and records that it occurs in the features.
func (i *identity) observeName() string {
	i.isObserved = true
	return i.name
}

// embeddedNamePattern matches a selection of nodes, a block's ID or an alias.
var embeddedNamePattern = regexp.MustCompile(`\b(n\d+((-|, ?)n\d+)*|[bm][0-9a-f]{16})\b`)

// replaceEmbeddedName replaces a match of embeddedNamePattern. A selection becomes a sorted list, which hides the nodes' indexes.
func (m *nameMap) replaceEmbeddedName(match string) string {
	switch match[0] {
	case 'b':
		return m.replaceNames(contentBlock, match)
	case 'm':
		return m.replaceNames(contentMiner, match)
	}

	var selection units.Selection
	err := selection.Set(match)
	if err != nil || int(slices.Max(selection.Nodes)) >= len(m.nodeByName) {
		return match // it names no nodes of this run
	}
	names := make([]string, len(selection.Nodes))
	for i, node := range selection.Nodes {
		names[i] = m.replaceNames(contentNode, node.String())
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
