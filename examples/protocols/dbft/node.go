package dbft

import (
	"slices"
	"time"

	neodbft "github.com/nspcc-dev/dbft"

	"github.com/wavetank/wavetank/protocol"
	"github.com/wavetank/wavetank/units"
)

// node is the host of one instance of the library.
//
// The ledger and the library's state survive a crash, as if they were written to disk before each message is sent. Neo writes that
// state only with a commit. A node that forgets its other messages contradicts them after a restart, which would be a second
// possible cause of any stall.
type node struct {
	env       *protocol.Env
	blockTime units.Time
	ledger    ledger
	timer     timer
	library   *neodbft.DBFT[hash]
	// recordedView is the last view of the current height that is in the trace.
	recordedView byte

	// futurePayloads contains, in order of arrival, the latest payload of each type and validator that is ahead of the library.
	futurePayloads []*payload
	// nextRequestTimes limits the block requests to each peer to one per block time.
	nextRequestTimes map[units.Node]units.Time
}

func newNode(env *protocol.Env, blockTime units.Time) *node {
	n := &node{env: env, blockTime: blockTime, ledger: ledger{env: env}, timer: timer{env: env}}
	n.nextRequestTimes = map[units.Node]units.Time{}
	for _, member := range env.Members() {
		n.ledger.validators = append(n.ledger.validators, member)
	}
	return n
}

// configureLibrary sets the callbacks through which the library uses its host.
func (n *node) configureLibrary(config *neodbft.Config[hash]) {
	validatorIndex := slices.Index(n.env.Members(), n.env.ID())
	config.GetKeyPair = func([]neodbft.PublicKey) (int, neodbft.PrivateKey, neodbft.PublicKey) {
		return validatorIndex, n.env, n.env.ID()
	}
	config.GetValidators = func(...neodbft.Transaction[hash]) []neodbft.PublicKey { return n.ledger.validators }
	config.Timer = &n.timer
	config.TimePerBlock = func() time.Duration { return convertToDuration(n.blockTime) }
	config.CurrentHeight = n.ledger.getHeight
	config.CurrentBlockHash = func() hash { return n.ledger.tipHash }
	config.NewBlockFromContext = n.buildProposedBlock
	config.ProcessBlock = n.finalizeBlock
	config.Broadcast = n.broadcastPayload
	config.NewPrepareRequest = func(_, _ uint64, _ []hash) neodbft.PrepareRequest[hash] {
		return prepareRequest{nonce: n.env.Random().Uint64(), batch: n.env.TakeBatch(n.ledger.included)}
	}
}

func (n *node) Start(units.Time) {
	if n.library != nil {
		return
	}
	library, err := neodbft.New(setPayloadConstructors, n.configureLibrary)
	if err != nil {
		panic(err)
	}
	n.library = library
	n.library.Start(0)
	n.advanceLibrary()
}

func (n *node) Crash(units.Time) {
	n.futurePayloads = nil
	clear(n.nextRequestTimes)
}

func (n *node) Deadline() units.Time { return n.timer.deadline }

func (n *node) Tick(units.Time) {
	n.timer.deadline = units.Never
	n.library.OnTimeout(n.timer.height, n.timer.view)
	n.advanceLibrary()
}

func (n *node) Receive(now units.Time, from units.Node, message protocol.Message) {
	switch message := message.(type) {
	case *blockRequest:
		n.env.Send(from, n.ledger.readBatch(message.firstHeight))
	case *blockBatch:
		n.ledger.appendBatch(message)
	case *payload:
		if message.height > n.library.BlockIndex && now >= n.nextRequestTimes[from] {
			n.nextRequestTimes[from] = now + n.blockTime
			n.env.Send(from, &blockRequest{firstHeight: n.library.BlockIndex})
		}
		if n.isAheadOfLibrary(message) {
			n.bufferPayload(message)
			return
		}
		message.removeRequestOf(uint16(n.library.MyIndex))
		n.library.OnReceive(message)
	}
	n.advanceLibrary()
}

// isAheadOfLibrary is the condition under which the library's OnReceive would cache p.
func (n *node) isAheadOfLibrary(p *payload) bool {
	if p.height != n.library.BlockIndex {
		return p.height > n.library.BlockIndex
	}
	return p.view > n.library.ViewNumber && p.messageType != neodbft.ChangeViewType && p.messageType != neodbft.RecoveryMessageType
}

// bufferPayload keeps p until the library reaches its height and view. Like the library's cache, it discards both types of recovery.
func (n *node) bufferPayload(p *payload) {
	if p.messageType == neodbft.RecoveryRequestType || p.messageType == neodbft.RecoveryMessageType {
		return
	}
	isReplaced := func(old *payload) bool { return old.validator == p.validator && old.messageType == p.messageType }
	n.futurePayloads = append(slices.DeleteFunc(n.futurePayloads, isReplaced), p)
}

// advanceLibrary moves the library to the height after the ledger's tip, and delivers the buffered payloads that it can now process.
// The library is not reentrant, so its callbacks cannot do this.
func (n *node) advanceLibrary() {
	for {
		n.recordViewChange()
		if n.library.BlockIndex <= n.ledger.getHeight() {
			n.recordedView = 0
			n.library.Reset(0)
		}

		index := slices.IndexFunc(n.futurePayloads, func(p *payload) bool { return !n.isAheadOfLibrary(p) })
		if index < 0 {
			return
		}
		next := n.futurePayloads[index]
		n.futurePayloads = slices.Delete(n.futurePayloads, index, index+1)
		n.library.OnReceive(next)
	}
}

// buildProposedBlock takes the nonce from the prepare request, because the primary's context.Nonce is from crypto/rand.
func (n *node) buildProposedBlock(context *neodbft.Context[hash]) neodbft.Block[hash] {
	return n.ledger.newNextBlock(context.PreparationPayloads[context.PrimaryIndex].GetPrepareRequest().(prepareRequest))
}

// finalizeBlock appends the block for which the library has a quorum of commits.
func (n *node) finalizeBlock(approved neodbft.Block[hash]) error {
	signatures := make([][]byte, len(n.ledger.validators))
	for i, p := range n.library.CommitPayloads {
		if p != nil && p.ViewNumber() == n.library.ViewNumber {
			signatures[i] = p.GetCommit().Signature()
		}
	}
	n.ledger.appendBlock(signedBlock{prepareRequest: approved.(*block).content, signatures: signatures})
	return nil
}

func (n *node) broadcastPayload(p libraryPayload) {
	n.recordViewChange()
	switch p.Type() {
	case neodbft.PrepareRequestType:
		proposed := n.library.MakeHeader().(*block)
		n.env.RecordBatch(proposed.id.String(), proposed.content.batch)
		n.env.RecordProposal(proposed.id.String())
	case neodbft.CommitType:
		n.recordEvent(EventCommitSent)
	case neodbft.ChangeViewType:
		n.recordEvent(EventChangeViewSent)
	}
	n.env.Broadcast(p.(*payload))
}

// recordViewChange records that the library has entered a view, if it has. The library has no callback for that.
func (n *node) recordViewChange() {
	if n.library.ViewNumber != n.recordedView {
		n.recordedView = n.library.ViewNumber
		n.recordEvent(EventViewEntered)
	}
}

func (n *node) recordEvent(event string) {
	n.env.Emit(&Event{Height: n.library.BlockIndex, View: n.library.ViewNumber, Event: event})
}
