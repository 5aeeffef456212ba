package main

import (
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

type node struct {
	*paxos
	env      *protocol.Env
	log      []string // the decided values
	slot     int
	accepted vote                           // this node's latest vote at the next height
	latest   vote                           // the latest vote in the promises of this slot
	senders  map[string]map[units.Node]bool // of this slot, by message type
}

func (*node) Start(units.Time) {}

// Crash discards the vote, which is not on disk.
func (n *node) Crash(units.Time) { n.accepted = vote{} }

func (n *node) Deadline() units.Time { return units.Time(n.slot) * n.slotDuration }

// Tick enters the slot that contains now, and promises to accept nothing from an earlier one.
func (n *node) Tick(now units.Time) {
	n.slot, n.latest = int(now/n.slotDuration)+1, vote{}
	n.senders = map[string]map[units.Node]bool{"promise": {}, "accept": {}}
	n.broadcastVote("promise", n.accepted)
}

func (n *node) Receive(_ units.Time, from units.Node, received protocol.Message) {
	m, height := received.(*message), len(n.log)+1
	switch {
	case m.Type == "decided":
		for _, value := range m.Decided[min(height-m.Height, len(m.Decided)):] {
			n.decideValue(value)
		}
	case m.Type == "promise" && m.Height < height:
		n.env.Send(from, &message{Type: "decided", Height: m.Height, Decided: n.log[m.Height-1:]})
	case m.Slot != n.slot || m.Height != height: // ignored
	case m.Type == "promise":
		n.handlePromise(from, m)
	case m.Type == "propose":
		n.accepted = m.Vote
		n.broadcastVote("accept", m.Vote)
	case m.Type == "accept" && n.countSender(from, m):
		n.decideValue(m.Vote.Value)
	}
}

// handlePromise makes the slot's leader propose the latest vote among a majority of promises, or else a new value.
func (n *node) handlePromise(from units.Node, m *message) {
	if m.Vote.Slot > n.latest.Slot {
		n.latest = m.Vote
	}
	completesMajority := n.countSender(from, m)
	if !completesMajority || n.env.ID() != n.env.Members()[n.slot%n.memberCount] {
		return
	}
	if n.latest.Value == "" {
		n.latest.Value = n.env.NewValue()
		n.env.RecordProposal(n.latest.Value)
	}
	n.broadcastVote("propose", vote{Slot: n.slot, Value: n.latest.Value})
}

// countSender records that from has sent m, and reports whether that completes a majority.
func (n *node) countSender(from units.Node, m *message) bool {
	isNew := !n.senders[m.Type][from]
	n.senders[m.Type][from] = true
	return isNew && len(n.senders[m.Type]) == n.memberCount/2+1
}

// broadcastVote sends a message to every member, including this one.
func (n *node) broadcastVote(messageType string, v vote) {
	m := &message{Type: messageType, Slot: n.slot, Height: len(n.log) + 1, Vote: v}
	n.env.Broadcast(m)
	n.Receive(n.env.Now(), n.env.ID(), m)
}

func (n *node) decideValue(value string) {
	n.log, n.accepted, n.latest = append(n.log, value), vote{}, vote{}
	n.env.RecordCommit(int64(len(n.log)), value)
}
