package testprotocol

import (
	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// replica is one node of the protocol.
type replica struct {
	*slotProtocol
	env     *protocol.Env
	decided []proposal
	// included is the union of the batches of decided.
	included protocol.Batch
	// lockSlot is 0 if there is no lock at the current height.
	lockSlot  int64
	lockValue proposal

	// slot starts at 1. The remaining fields describe it.
	slot        int64
	hasPrepared bool
	// latestLock is the status with the highest LockSlot.
	latestLock message
	senders    map[tallyKey]map[units.Node]bool
}

// tallyKey identifies the messages that count toward one quorum.
type tallyKey struct {
	kind, value string
	height      int64
}

func (r *replica) getHeight() int64 { return int64(len(r.decided)) + 1 }

func (r *replica) getLeader() units.Node { return r.env.Members()[r.slot%int64(len(r.env.Members()))] }

func (r *replica) Start(units.Time) {}

func (r *replica) Crash(units.Time) {
	if r.ForgetsLocks {
		r.lockSlot, r.lockValue = 0, proposal{}
	}
}

func (r *replica) Deadline() units.Time { return units.Time(r.slot) * r.slotDuration }

// Tick enters the slot that contains now.
func (r *replica) Tick(now units.Time) {
	r.slot = int64(now/r.slotDuration) + 1
	r.hasPrepared, r.latestLock = false, message{}
	r.senders = map[tallyKey]map[units.Node]bool{}
	r.broadcastMessage(&message{Type: kindStatus, Value: r.lockValue, LockSlot: r.lockSlot})
}

// broadcastMessage sends m, for the current slot and height, to every node including this one.
func (r *replica) broadcastMessage(m *message) {
	m.Slot, m.Height = r.slot, r.getHeight()
	r.env.Broadcast(m)
	r.Receive(r.env.Now(), r.env.ID(), m)
}

func (r *replica) Receive(_ units.Time, from units.Node, received protocol.Message) {
	m := received.(*message)
	switch {
	case m.Type == kindDecided:
		for i, value := range m.Decided {
			if m.Height+int64(i) == r.getHeight() {
				r.decideValue(value)
			}
		}
	case m.Type == kindStatus && m.Height < r.getHeight() && !r.SkipsCatchUp:
		r.env.Send(from, &message{Type: kindDecided, Height: m.Height, Decided: r.decided[m.Height-1:]})
	case m.Slot == r.slot && m.Height == r.getHeight():
		r.handleCurrentMessage(from, m)
	}
}

func (r *replica) handleCurrentMessage(from units.Node, m *message) {
	if m.Type == kindStatus && m.LockSlot > r.latestLock.LockSlot {
		r.latestLock = *m
	}
	completesQuorum := r.countSender(from, m)

	switch {
	case m.Type == kindStatus && completesQuorum && r.getLeader() == r.env.ID():
		value := r.latestLock.Value
		if value.Name == "" {
			value = proposal{Name: r.env.NewValue(), Batch: r.env.TakeBatch(r.included)}
			r.env.RecordBatch(value.Name, value.Batch)
		}
		r.env.RecordProposal(value.Name)
		r.broadcastMessage(&message{Type: kindPropose, Value: value})
	case m.Type == kindPropose && from == r.getLeader() && !r.hasPrepared:
		r.hasPrepared = true
		r.broadcastMessage(&message{Type: kindPrepare, Value: m.Value})
	case m.Type == kindPrepare && completesQuorum:
		r.lockSlot, r.lockValue = r.slot, m.Value
		r.env.Emit(&Lock{Height: m.Height, Slot: m.Slot, Value: m.Value.Name})
		r.broadcastMessage(&message{Type: kindCommit, Value: m.Value})
	case m.Type == kindCommit && completesQuorum:
		r.decideValue(m.Value)
	}
}

// countSender records that from has sent m, and reports whether that completes a quorum of such messages.
func (r *replica) countSender(from units.Node, m *message) (completesQuorum bool) {
	key := tallyKey{kind: m.Type, height: m.Height}
	if m.Type != kindStatus {
		key.value = m.Value.Name
	}
	if r.senders[key] == nil {
		r.senders[key] = map[units.Node]bool{}
	}
	isNew := !r.senders[key][from]
	r.senders[key][from] = true
	return isNew && len(r.senders[key]) == r.Quorum
}

func (r *replica) decideValue(value proposal) {
	r.env.RecordCommit(r.getHeight(), value.Name)
	r.included = r.included.Union(value.Batch)
	r.decided = append(r.decided, value)
	r.lockSlot, r.lockValue, r.latestLock = 0, proposal{}, message{}
}
