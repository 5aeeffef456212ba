package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/cpu"
	"github.com/wavetank/wavetank/internal/recovery"
	"github.com/wavetank/wavetank/units"
)

// Instance is a [Protocol] as the emulator uses it in one process: with its name and a validated spec.
type Instance struct {
	Name     string
	Protocol Protocol
	// Spec has its defaults filled in.
	Spec       Spec
	params     RunParams
	usesGossip bool
}

// NewInstance creates the protocol that choice selects, and validates its spec. A panic of the protocol is returned as an error.
func NewInstance(choice config.Choice[Config], params RunParams) (instance *Instance, err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			err = DescribePanic(choice.Kind, "at its creation", panicValue)
		}
	}()

	created, err := choice.Value.NewProtocol(params)
	if err != nil {
		return nil, err
	}
	spec := created.Spec()
	spec.ProgressTimeout = cmp.Or(spec.ProgressTimeout, defaultProgressPeriods*spec.Period)
	if err := spec.validate(len(params.Members)); err != nil {
		return nil, fmt.Errorf("the Spec of the protocol %s is invalid: %w", choice.Kind, err)
	}
	_, usesGossip := choice.Value.(Gossiper)
	return &Instance{Name: choice.Kind, Protocol: created, Spec: spec, params: params, usesGossip: usesGossip}, nil
}

// GetMembers returns RunParams.Members.
func (i *Instance) GetMembers() []units.Node { return i.params.Members }

// GetCPUCosts returns the costs of the node id.
func (i *Instance) GetCPUCosts(id units.Node) cpu.Costs { return i.params.getCPUCosts(id) }

// NewHonestNode is the [NodeFactory] of the protocol's own nodes.
func (i *Instance) NewHonestNode(env *Env) CompleteNode {
	return AddDefaultMethods(i.Protocol.NewNode(env))
}

// NewHostedNode returns the node id for an engine, which provides host. newNode is NewHonestNode, or an adversary that wraps it.
func (i *Instance) NewHostedNode(id units.Node, host Host, newNode NodeFactory) CompleteNode {
	env := newEnv(&i.params, id, host)
	if i.Spec.BypassesChecks {
		return newNode(env)
	}
	return newCheckedNode(i, env, newNode)
}

// DecodeMessage decodes the bytes that an engine has read from a socket. The result keeps no reference to data.
func (i *Instance) DecodeMessage(data []byte) (WireMessage, error) {
	if i.Spec.BypassesChecks {
		message, err := i.decodeOwnMessage(data)
		wireMessage, _ := message.(WireMessage)
		return wireMessage, err
	}
	if len(data) == 0 {
		return nil, errors.New("the frame is empty")
	}

	tag, body := data[0], slices.Clone(data[1:])
	var encoded *encodedMessage
	err := recovery.Call(func() error {
		message, err := i.decodeOwnMessage(slices.Clone(body))
		if err == nil {
			encoded = newEncodedMessage(message, body)
			encoded.decoded = message
		}
		return err
	})
	if err != nil {
		// The fault is in the protocol and not in the link. The receiver's step decodes body again, and fails as it does in memory.
		encoded = &encodedMessage{kind: "unknown", sizeBytes: len(body), data: body}
	}
	encoded.tag = tag
	return encoded, nil
}

// decodeOwnMessage returns the protocol's own message for data, which it may keep.
func (i *Instance) decodeOwnMessage(data []byte) (Message, error) {
	message, err := i.Protocol.DecodeMessage(data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the protocol %s cannot decode one of its messages: %w", i.Name, err)
	case message == nil:
		return nil, fmt.Errorf("the protocol %s cannot decode one of its messages: DecodeMessage returned nil", i.Name)
	}
	return message, nil
}
