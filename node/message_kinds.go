package node

import (
	"slices"

	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/pbft"
	"github.com/wavetank/wavetank/protocol"
)

// ListMessageKinds returns the kinds of the messages that nodes send in a run with mining, a committee, or both, if blocks
// are pushed.
func ListMessageKinds(hasMining, hasCommittee bool) []string {
	var messages []protocol.Message
	if hasMining {
		messages = append(messages, &BlockAnnouncement{}, &FetchRequest{}, &FetchResponse{})
	}
	if hasCommittee {
		messages = append(messages, &pbft.Proposal{}, &pbft.Vote{Step: pbft.Accept}, &pbft.Vote{Step: pbft.Reject},
			&pbft.Vote{Step: pbft.Commit}, &pbft.ViewChange{}, &pbft.Resend{}, &pbft.Decision{})
	}
	if hasMining && hasCommittee {
		messages = append(messages, &pbft.Finality{})
	}

	kinds := make([]string, len(messages))
	for i, message := range messages {
		kinds[i] = message.Kind()
	}
	return kinds
}

// applyRelayMode converts a result of ListMessageKinds to the kinds that nodes send under the given mining.relay.
func applyRelayMode(kinds []string, relay string) []string {
	switch relay {
	case miner.RelayAnnounce:
		return slices.Concat(relayKinds[:stepCompactBlock], kinds)
	case miner.RelayCompact:
		isBlockKind := func(kind string) bool { return kind == (*BlockAnnouncement)(nil).Kind() }
		return slices.DeleteFunc(slices.Concat(relayKinds[:], kinds), isBlockKind)
	default:
		return kinds
	}
}

// listBlockSyncKinds returns the kinds of all messages that carry or request mined blocks, under any mining.relay.
func listBlockSyncKinds() []string {
	return slices.Concat(relayKinds[:], ListMessageKinds(true, false))
}

// GetAnnouncementKind returns the kind of the message without which a node does not learn of a new block.
func GetAnnouncementKind(mining *miner.Config) string {
	if mining.IsAnnounced() {
		return relayKinds[stepHeader]
	}
	return (*BlockAnnouncement)(nil).Kind()
}
