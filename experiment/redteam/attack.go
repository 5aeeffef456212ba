package redteam

import "fmt"

// The values of attack.shape. All except hopperShape are shapes of the wave adversary.
const (
	squareShape = "square"
	jitterShape = "jitter"
	sineShape   = "sine"
	hopperShape = "hopper"
)

// attackShapes lists all shapes. Sampling requires hopperShape to be the last.
var attackShapes = []string{squareShape, jitterShape, sineShape, hopperShape}

// attack is one point of a searchSpace. Its parameters are integers, so that the winner's YAML is easy to read.
// It has the parameters of both a wave and a hopper, because a mutation can change its shape.
type attack struct {
	shape string
	// activeBlocks and idleBlocks are the keys active and idle of a wave.
	activeBlocks, idleBlocks int
	// thresholdPermille is the key threshold of a hopper, in tenths of a percent.
	thresholdPermille int
	// meanWindowBlocks is the key memory of a hopper.
	meanWindowBlocks int
	amplitudePercent int
	// nodeCount is ignored if hasFreshIdentities is set.
	nodeCount int
	// hasFreshIdentities selects one node that uses a new identity for each block.
	hasFreshIdentities bool
}

// formatYAML returns the attack as an adversary in YAML flow style, with fixedKeys as its last keys.
func (a attack) formatYAML(fixedKeys string) string {
	var shapeKeys string
	if a.shape == hopperShape {
		thresholdPercent := float64(a.thresholdPermille) / 10
		shapeKeys = fmt.Sprintf("kind: hopper, threshold: %v%%, memory: %d", thresholdPercent, a.meanWindowBlocks)
	} else {
		shapeKeys = fmt.Sprintf("kind: wave, shape: %s, active: %d blocks, idle: %d blocks", a.shape, a.activeBlocks, a.idleBlocks)
	}

	identityKeys := fmt.Sprint("nodes: ", a.nodeCount)
	if a.hasFreshIdentities {
		identityKeys = "nodes: 1, identities: fresh"
	}
	return fmt.Sprintf("{%s, amplitude: %d%%, %s, %s}", shapeKeys, a.amplitudePercent, identityKeys, fixedKeys)
}
