package adversary

// This file has the parts from which the wrappers of whole nodes are built.

import (
	"slices"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// outgoingMessage is one call of Multicast or Publish.
type outgoingMessage struct {
	message protocol.Message
	// receivers is unused if isGossip is true.
	receivers []units.Node
	isGossip  bool
}

func (m outgoingMessage) sendThrough(host protocol.Host) {
	if m.isGossip {
		host.Publish(m.message)
	} else {
		host.Multicast(m.receivers, m.message)
	}
}

// interceptOutput returns a copy of env that passes each outgoing message to handleSend instead of sending it.
func interceptOutput(env *protocol.Env, handleSend func(outgoingMessage)) *protocol.Env {
	return env.WithHost(interceptingNodeHost{Host: env.Host(), handleSend: handleSend})
}

// interceptAttackOutput is interceptOutput for the attack interval of schedule only.
func interceptAttackOutput(env *protocol.Env, schedule *Base, handleSend func(outgoingMessage)) *protocol.Env {
	return interceptOutput(env, func(outgoing outgoingMessage) {
		if schedule.Attacks(env.Now()) {
			handleSend(outgoing)
		} else {
			outgoing.sendThrough(env.Host())
		}
	})
}

// interceptingNodeHost is the protocol.Host that interceptOutput installs.
type interceptingNodeHost struct {
	protocol.Host
	handleSend func(outgoingMessage)
}

func (h interceptingNodeHost) Multicast(receivers []units.Node, message protocol.Message) {
	h.handleSend(outgoingMessage{message: message, receivers: slices.Clone(receivers)})
}

func (h interceptingNodeHost) Publish(message protocol.Message) {
	h.handleSend(outgoingMessage{message: message, isGossip: true})
}

// tickIfDue calls node.Tick if its deadline has been reached. A wrapper that has a deadline of its own is also ticked at other times.
func tickIfDue(node protocol.Node, now units.Time) {
	if node.Deadline() <= now {
		node.Tick(now)
	}
}
