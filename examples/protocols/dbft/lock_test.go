package dbft

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	neodbft "github.com/nspcc-dev/dbft"
)

// The test in this file drives the library without the emulator and without the host. It shares only the payload types with them.

// unsignedBlock accepts every signature.
type unsignedBlock struct{ *block }

func (unsignedBlock) Sign(neodbft.PrivateKey) error          { return nil }
func (unsignedBlock) Verify(neodbft.PublicKey, []byte) error { return nil }

// manualTimer never expires: the test calls OnTimeout.
type manualTimer struct{ neodbft.Timer }

func (manualTimer) Now() time.Time                    { return epoch }
func (manualTimer) Reset(uint32, byte, time.Duration) {}
func (manualTimer) Extend(time.Duration)              {}

// manualNetwork is four instances of the library at height 1, whose primaries are 1 in view 0 and 0 in view 1.
type manualNetwork struct {
	libraries [4]*neodbft.DBFT[hash]
	sent      []libraryPayload
	// deliveryCounts counts the delivered payloads by type.
	deliveryCounts map[neodbft.MessageType]int
}

func startManualNetwork(t *testing.T) *manualNetwork {
	network := &manualNetwork{deliveryCounts: map[neodbft.MessageType]int{}}
	for index := range network.libraries {
		library, err := neodbft.New(setPayloadConstructors, func(config *neodbft.Config[hash]) {
			config.Timer = manualTimer{}
			config.GetKeyPair = func([]neodbft.PublicKey) (int, neodbft.PrivateKey, neodbft.PublicKey) { return index, index, index }
			config.GetValidators = func(...neodbft.Transaction[hash]) []neodbft.PublicKey { return []neodbft.PublicKey{0, 1, 2, 3} }
			config.CurrentHeight = func() uint32 { return 0 }
			config.CurrentBlockHash = func() hash { return 0 }
			config.NewPrepareRequest = func(_, nonce uint64, _ []hash) neodbft.PrepareRequest[hash] { return prepareRequest{nonce: nonce} }
			config.NewBlockFromContext = func(c *neodbft.Context[hash]) neodbft.Block[hash] {
				return unsignedBlock{newBlock(nil, 1, 0, prepareRequest{nonce: c.Nonce})}
			}
			config.Broadcast = func(p libraryPayload) { network.sent = append(network.sent, p) }
		})
		if err != nil {
			t.Fatal(err)
		}
		network.libraries[index] = library
		library.Start(0)
	}
	return network
}

// deliverPayload delivers p to each of receivers but its sender.
func (n *manualNetwork) deliverPayload(p libraryPayload, receivers ...int) {
	for _, receiver := range receivers {
		if receiver != int(p.ValidatorIndex()) {
			n.deliveryCounts[p.Type()]++
			n.libraries[receiver].OnReceive(p)
		}
	}
}

// deliverType delivers to receivers every payload of messageType that has been sent so far.
func (n *manualNetwork) deliverType(messageType neodbft.MessageType, receivers ...int) {
	for _, p := range n.sent {
		if p.Type() == messageType {
			n.deliverPayload(p, receivers...)
		}
	}
}

func (n *manualNetwork) expireTimers(validators ...int) {
	for _, validator := range validators {
		n.libraries[validator].OnTimeout(1, n.libraries[validator].ViewNumber)
	}
}

// runWithoutLoss expires the timers of validators roundCount times, and each time delivers to them every payload, however old.
func (n *manualNetwork) runWithoutLoss(roundCount int, validators ...int) {
	for range roundCount {
		n.expireTimers(validators...)
		for i := 0; i < len(n.sent); i++ { // deliveries append to n.sent
			n.deliverPayload(n.sent[i], validators...)
		}
		n.sent = nil
	}
}

func (n *manualNetwork) hasBlock() bool {
	return slices.ContainsFunc(n.libraries[:], func(library *neodbft.DBFT[hash]) bool { return library.BlockSent() })
}

// describeStates returns the view of each validator. A + marks one that has sent its commit, and a ? one that asks for the next view.
func (n *manualNetwork) describeStates() string {
	var states []string
	for _, library := range n.libraries {
		state := fmt.Sprint(library.ViewNumber)
		if library.CommitSent() {
			state += "+"
		} else if library.ViewChanging() {
			state += "?"
		}
		states = append(states, state)
	}
	return strings.Join(states, " ")
}

func TestLibraryLocksWithoutHost(t *testing.T) {
	const roundCount = 1000
	testCases := []struct {
		name string
		// enterLock starts from a network in which validator 3 has sent its commit.
		enterLock      func(network *manualNetwork)
		liveValidators []int
		expectedStates string
	}{
		{
			name:           "one view, one validator dead",
			enterLock:      func(network *manualNetwork) { network.expireTimers(1, 2) },
			liveValidators: []int{1, 2, 3},
			expectedStates: "0 0? 0? 0+",
		},
		{
			name: "two views, one validator dead",
			enterLock: func(network *manualNetwork) {
				network.expireTimers(0, 1, 2)
				network.deliverType(neodbft.ChangeViewType, 1, 2)
			},
			liveValidators: []int{1, 2, 3},
			expectedStates: "0? 1 1 0+",
		},
		{
			name: "two views, all validators alive",
			enterLock: func(network *manualNetwork) {
				network.expireTimers(0, 1, 2)
				network.deliverType(neodbft.ChangeViewType, 1, 2)
				network.deliverType(neodbft.PrepareRequestType, 0) // 0 commits, although it has asked for view 1
			},
			liveValidators: []int{0, 1, 2, 3},
			expectedStates: "0+ 1 1 0+",
		},
	}
	for _, testCase := range testCases {
		t.Run(testCase.name, func(t *testing.T) {
			network := startManualNetwork(t)
			network.expireTimers(0, 1, 2, 3)
			network.deliverType(neodbft.RecoveryRequestType, 0, 1, 2, 3) // each learns that the others are alive
			network.deliverType(neodbft.PrepareRequestType, 2)
			network.deliverType(neodbft.PrepareResponseType, 0, 3)
			network.deliverType(neodbft.PrepareRequestType, 3)
			testCase.enterLock(network)

			network.runWithoutLoss(roundCount, testCase.liveValidators...)
			if states := network.describeStates(); network.hasBlock() || states != testCase.expectedStates {
				t.Fatalf("the states are %q with hasBlock %t, expected %q", states, network.hasBlock(), testCase.expectedStates)
			}
			if count := network.deliveryCounts[neodbft.RecoveryMessageType]; count < roundCount {
				t.Errorf("%d recovery messages were delivered, expected at least %d", count, roundCount)
			}

			hasDeadValidator := len(testCase.liveValidators) < len(network.libraries)
			network.runWithoutLoss(10, 0, 1, 2, 3)
			if network.hasBlock() != hasDeadValidator {
				t.Errorf("with all validators hasBlock is %t, expected %t", network.hasBlock(), hasDeadValidator)
			}
		})
	}
}
