package netem

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wavetank/wavetank/units"
)

// The values of [LinkScope.Direction] for a one-way fault. Any other value means both directions.
const (
	// Inbound selects the frames that the fault's nodes receive.
	Inbound = "inbound"
	// Outbound selects the frames that the fault's nodes send.
	Outbound = "outbound"
)

// LinkScope contains the scenario keys that restrict a fault to some links of its nodes. A [Fault] embeds it next to [Scope] to
// accept these keys. They restrict Cut, Loss, Stretch and Delay of its [Effect].
type LinkScope struct {
	Direction string          `yaml:"direction,omitempty" enum:"both,inbound,outbound" help:"Whether the fault affects the messages that its nodes receive (inbound), send (outbound) or both. Default: both."`
	Peers     units.Selection `yaml:"peers,omitempty" help:"Restricts the fault to the links between its nodes and these nodes. A count draws from the nodes that have such a link. Default: all links."`
}

// MessageScope contains the scenario key that restricts a fault to some kinds of message. A [Fault] embeds it as it does [LinkScope].
type MessageScope struct {
	MessageKinds []string `yaml:"message_kinds,omitempty" help:"Restricts the fault to these kinds of message, as named in messages.jsonl. Default: all kinds."`
}

func (s *LinkScope) getLinkScope() *LinkScope          { return s }
func (s *MessageScope) getMessageScope() *MessageScope { return s }

// FindLinkScope returns the LinkScope that fault embeds, or nil.
func FindLinkScope(fault Fault) *LinkScope {
	if embedder, ok := fault.(interface{ getLinkScope() *LinkScope }); ok {
		return embedder.getLinkScope()
	}
	return nil
}

// FrameFilter selects the frames to which a fault applies. A Cut also requires that only one end of the link is in Nodes.
type FrameFilter struct {
	Nodes units.Selection
	LinkScope
	MessageScope
}

// NewFrameFilter returns the filter of fault. It matches frames only once the fault's selections are resolved.
func NewFrameFilter(fault Fault) *FrameFilter {
	filter := FrameFilter{Nodes: fault.Where().Nodes}
	if linkScope := FindLinkScope(fault); linkScope != nil {
		filter.LinkScope = *linkScope
	}
	if embedder, ok := fault.(interface{ getMessageScope() *MessageScope }); ok {
		filter.MessageScope = *embedder.getMessageScope()
	}
	return &filter
}

// IsOneWay reports whether the filter has a direction.
func (f *FrameFilter) IsOneWay() bool { return f.Direction == Inbound || f.Direction == Outbound }

// IsRestricted reports whether the filter has a direction, peers or message kinds.
func (f *FrameFilter) IsRestricted() bool {
	return f.IsOneWay() || !f.Peers.IsEmpty() || len(f.MessageKinds) > 0
}

// MatchesLink reports whether the filter selects the one-way link from sender to receiver.
func (f *FrameFilter) MatchesLink(sender, receiver units.Node) bool {
	isOutbound := f.Direction != Inbound && f.Nodes.Contains(sender) && f.MatchesPeer(receiver)
	return isOutbound || (f.Direction != Outbound && f.Nodes.Contains(receiver) && f.MatchesPeer(sender))
}

// MatchesPeer reports whether the filter selects the links between f.Nodes and peer, in at least one direction.
func (f *FrameFilter) MatchesPeer(peer units.Node) bool {
	return f.Peers.IsEmpty() || f.Peers.Contains(peer)
}

// MatchesKind reports whether the filter selects the messages of messageKind.
func (f *FrameFilter) MatchesKind(messageKind string) bool {
	return len(f.MessageKinds) == 0 || slices.Contains(f.MessageKinds, messageKind)
}

func (f *FrameFilter) matchesFrame(sender, receiver units.Node, messageKind string) bool {
	return f.MatchesKind(messageKind) && f.MatchesLink(sender, receiver)
}

// DescribeTarget returns a noun phrase for what the fault affects: its nodes, such as "n0-n1", or if the filter is restricted a
// phrase such as "links from n0 to n2" or "commit messages to and from n0".
func (f *FrameFilter) DescribeTarget() string {
	if !f.IsRestricted() {
		return f.Nodes.String()
	}
	subject := "links"
	if len(f.MessageKinds) > 0 {
		subject = strings.Join(f.MessageKinds, ", ") + " messages"
	}

	hasPeers := !f.Peers.IsEmpty()
	switch {
	case f.Direction == Outbound && hasPeers:
		return fmt.Sprintf("%s from %s to %s", subject, f.Nodes, f.Peers)
	case f.Direction == Inbound && hasPeers:
		return fmt.Sprintf("%s from %s to %s", subject, f.Peers, f.Nodes)
	case hasPeers:
		return fmt.Sprintf("%s between %s and %s", subject, f.Nodes, f.Peers)
	case f.Direction == Outbound:
		return fmt.Sprintf("%s from %s", subject, f.Nodes)
	case f.Direction == Inbound:
		return fmt.Sprintf("%s to %s", subject, f.Nodes)
	default:
		return fmt.Sprintf("%s to and from %s", subject, f.Nodes)
	}
}

// CoversAllPeers reports whether fault applies, in at least one direction, to every link that it would without [LinkScope.Peers].
func (l *Layout) CoversAllPeers(fault Fault) bool {
	filter, isCut := NewFrameFilter(fault), fault.Effect().Cut
	if filter.Peers.IsEmpty() {
		return true
	}
	for _, node := range filter.Nodes.Nodes {
		for _, peer := range l.receivers[l.firstLink[node]:l.firstLink[node+1]] {
			isSameSide := isCut && filter.Nodes.Contains(peer)
			if !isSameSide && !filter.MatchesLink(node, peer) && !filter.MatchesLink(peer, node) {
				return false
			}
		}
	}
	return true
}

// ListMatchingLinks returns the links that filter selects. It takes time in proportion to the links of the filter's nodes.
func (l *Layout) ListMatchingLinks(filter *FrameFilter) []Link {
	var links []Link
	for _, node := range filter.Nodes.Nodes {
		for link := l.firstLink[node]; link < l.firstLink[node+1]; link++ {
			peer := l.receivers[link]
			if filter.MatchesLink(node, peer) {
				links = append(links, link)
			}
			// If peer is one of the nodes, its own iteration adds the reverse link.
			if !filter.Nodes.Contains(peer) && filter.MatchesLink(peer, node) {
				links = append(links, l.FindLink(peer, node))
			}
		}
	}
	return links
}
