package stdio

import (
	"encoding/binary"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/experiment/environment"
)

// ProtocolVersion increases with each change that would break a client.
const ProtocolVersion = 1

// binaryFrameTag is the first byte of a binary response. No JSON text starts with it.
const binaryFrameTag = 0

// The values of request.Command.
const (
	commandReset   = "reset"
	commandStep    = "step"
	commandSummary = "summary"
	commandSave    = "save"
)

// request is one line from the client.
type request struct {
	Command string `json:"command"`
	// Seed is that of the first environment, for commandReset.
	Seed *int64 `json:"seed"`
	// Actions has an element for each environment, for commandStep. Its elements are pointers because null would decode as action 0.
	Actions []*int `json:"actions"`
	// Index selects the environment, for commandSummary and commandSave.
	Index     int    `json:"index"`
	Directory string `json:"directory"`
}

// parseRequest decodes line, which is a JSON object.
func parseRequest(line []byte) (*request, error) {
	var parsed request
	if err := json.Unmarshal(line, &parsed, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("%.80q is not a request: %w", line, err)
	}
	if index := slices.Index(parsed.Actions, nil); index >= 0 {
		return nil, fmt.Errorf("%w: actions[%d] is null", environment.ErrInvalidAction, index)
	}
	return &parsed, nil
}

// handshake is the server's first line.
type handshake struct {
	Protocol         int      `json:"protocol"`
	Role             string   `json:"role"`
	EnvironmentCount int      `json:"count"`
	Features         []string `json:"features"`
	Actions          []string `json:"actions"`
}

// response is one line from the server. Exactly one of its parts is set.
type response struct {
	Timesteps []jsonTimestep    `json:"timesteps,omitzero"`
	Summary   *analysis.Summary `json:"summary,omitzero"`

	Error string `json:"error,omitzero"`
	// Code classifies Error, and IsFatal is true if the server exits after it.
	Code    string `json:"code,omitzero"`
	IsFatal bool   `json:"fatal,omitzero"`
}

// jsonTimestep is an [environment.Timestep] in a response.
type jsonTimestep struct {
	Observation  []float32 `json:"observation"`
	ActionMask   []bool    `json:"action_mask"`
	Reward       float64   `json:"reward"`
	IsTerminated bool      `json:"terminated"`
	IsTruncated  bool      `json:"truncated"`
	Seed         int64     `json:"seed"`
	Position     int64     `json:"position"`
	Node         int64     `json:"node"`
}

func convertToJSONTimestep(timestep *environment.Timestep, actionCount int) jsonTimestep {
	actionMask := make([]bool, actionCount)
	for action := range actionMask {
		actionMask[action] = timestep.Mask.Allows(action)
	}
	return jsonTimestep{
		Observation:  timestep.Observation,
		ActionMask:   actionMask,
		Reward:       timestep.Reward,
		IsTerminated: timestep.IsTerminated,
		IsTruncated:  timestep.IsTruncated,
		Seed:         timestep.Seed,
		Position:     timestep.Position,
		Node:         int64(timestep.Node),
	}
}

// appendBinaryTimestep appends the fields of a [jsonTimestep], packed and little-endian.
func appendBinaryTimestep(frame []byte, timestep *environment.Timestep, actionCount int) []byte {
	for _, feature := range timestep.Observation {
		frame = binary.LittleEndian.AppendUint32(frame, math.Float32bits(feature))
	}
	for action := range actionCount {
		frame = appendBool(frame, timestep.Mask.Allows(action))
	}
	frame = binary.LittleEndian.AppendUint64(frame, math.Float64bits(timestep.Reward))
	frame = appendBool(frame, timestep.IsTerminated)
	frame = appendBool(frame, timestep.IsTruncated)
	frame = binary.LittleEndian.AppendUint64(frame, uint64(timestep.Seed))
	frame = binary.LittleEndian.AppendUint64(frame, uint64(timestep.Position))
	return binary.LittleEndian.AppendUint64(frame, uint64(timestep.Node))
}

func appendBool(frame []byte, value bool) []byte {
	if value {
		return append(frame, 1)
	}
	return append(frame, 0)
}
