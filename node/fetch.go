package node

import (
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/units"
)

// blockRequest is the retry state of a block that the node has requested and not yet received.
type blockRequest struct {
	blockID chain.ID
	// source is the peer that is expected to have the block.
	source       units.Node
	attemptCount int
	// retryTime is the time at which the latest attempt times out.
	retryTime units.Time
	// lastReceivedBlock is the last block of the latest partial response, or nil. It may not be on the node's best chain
	// yet, so it is added to the locator explicitly.
	lastReceivedBlock *chain.Block
	// replacesDownload is true if a download of the block has timed out. The first attempt then waits for another announcer.
	replacesDownload bool
}

// findRequest returns the request for the block id, or nil. The pointer is valid until a request is added or removed.
func (s *syncState) findRequest(id chain.ID) *blockRequest {
	index := slices.IndexFunc(s.requests, func(request blockRequest) bool { return request.blockID == id })
	if index < 0 {
		return nil
	}
	return &s.requests[index]
}

// addRequest appends a request for the block id, after evicting the oldest request if the list is full. It sends nothing.
func (s *syncState) addRequest(source units.Node, id chain.ID) *blockRequest {
	if len(s.requests) == maxBlockRequests {
		s.requests = slices.Delete(s.requests, 0, 1)
	}
	s.requests = append(s.requests, blockRequest{blockID: id, source: source})
	return &s.requests[len(s.requests)-1]
}

// requestBlock requests the block id and its missing ancestors from source, unless the node has the block or has already
// requested it, which includes a download.
func (n *Node) requestBlock(now units.Time, source units.Node, id chain.ID) {
	if n.hasLinkedBlock(n.shared.MiningRules.Store.Get(id)) {
		return
	}
	if index := n.sync.findDownload(&id); index >= 0 {
		n.sync.downloads[index].fallbackSource = source
		return
	}
	if request := n.sync.findRequest(id); request != nil {
		// The previous source may be unreachable, whereas this one was reachable recently.
		request.source = source
		return
	}
	request := n.sync.addRequest(source, id)
	n.sendFetchAttempt(now, request)
}

// sendFetchAttempt sends the next attempt of request and sets its retry time. Every second attempt goes to a neighbor, in
// round-robin order, in case the request's source is unreachable.
func (n *Node) sendFetchAttempt(now units.Time, request *blockRequest) {
	receiver := request.source
	neighbors := n.shared.Layout.Neighbors(n.id)
	if request.attemptCount%2 == 1 && len(neighbors) > 0 {
		receiver = neighbors[request.attemptCount/2%len(neighbors)]
	}

	request.attemptCount++
	request.retryTime = now + n.computeFetchTimeout(request.attemptCount)
	n.sync.deadline = min(n.sync.deadline, request.retryTime)
	n.env.Send(receiver, &FetchRequest{RequestedID: request.blockID, Locator: n.buildLocator(request.lastReceivedBlock)})
}

// computeFetchTimeout returns the timeout of a request's attempt with the given number, starting at 1.
//
// The timeout grows quadratically, because on a link with low bandwidth a full response takes many times as long as one
// block. It is capped at two round trips of a full response. Without the cap, a node would miss many blocks between the
// end of a partition and its next attempt.
func (n *Node) computeFetchTimeout(attemptNumber int) units.Time {
	const delayQuantile = 0.99
	maxResponseBytes := maxResponseBlocks * n.shared.MiningRules.BlockSize
	maxRoundTripTime := 2 * n.shared.Layout.ComputeDelayQuantile(delayQuantile, maxResponseBytes)
	return min(n.shared.FetchTimeout*units.Time(attemptNumber*attemptNumber), 2*maxRoundTripTime)
}

// retryExpiredRequests removes the requests whose block has arrived or whose last attempt has timed out, and sends another
// attempt for each remaining request that has timed out.
func (n *Node) retryExpiredRequests(now units.Time) {
	n.sync.requests = slices.DeleteFunc(n.sync.requests, func(request blockRequest) bool {
		isExhausted := request.retryTime <= now && request.attemptCount == maxFetchAttempts
		return isExhausted || n.hasReceivedBlock(request.blockID)
	})
	for i := range n.sync.requests {
		if request := &n.sync.requests[i]; request.retryTime <= now {
			n.sendFetchAttempt(now, request)
		}
	}
}

// exchangeTips requests the best chains of peers, after a time in which blocks could not pass between them and the node.
// The request contains the node's own tip, which a peer that lacks it requests in turn.
func (n *Node) exchangeTips(peers []units.Node) {
	if len(peers) > 0 {
		n.env.Multicast(peers, n.newTipRequest())
	}
}

// exchangeTipsIfUnhidden exchanges tips with all neighbors if the mining strategy has stopped hiding blocks from peers, as
// it does at the end of an eclipse.
func (n *Node) exchangeTipsIfUnhidden(now units.Time) {
	if n.sync.hiddenBlock != nil && n.miner.Shows(n.buildMinerContext(now), n.sync.hiddenBlock, units.NoNode) {
		n.sync.hiddenBlock = nil
		n.exchangeTips(n.shared.Layout.Neighbors(n.id))
	}
}

// newTipRequest returns a request for the receiver's best chain.
func (n *Node) newTipRequest() *FetchRequest { return &FetchRequest{Locator: n.buildLocator(nil)} }

// buildLocator returns the ID of extraBlock, unless it is nil, followed by IDs from the best chain, and then by IDs from the
// best future-dated branch, if there is one.
func (n *Node) buildLocator(extraBlock *chain.Block) []chain.ID {
	var locator []chain.ID
	if extraBlock != nil {
		locator = append(locator, extraBlock.ID)
	}
	locator = appendChainIDs(locator, n.view.Tip())
	return appendChainIDs(locator, n.sync.futureBlocks.findBestTip())
}

// appendChainIDs appends IDs from the chain of tip, above genesis, to locator. They start at tip, which may be nil, and their
// distance doubles after the first few.
func appendChainIDs(locator []chain.ID, tip *chain.Block) []chain.ID {
	const linearEntryCount = 4
	heightStep := int64(1)
	block := tip
	for entryCount := 1; block != nil && block.Height > 0; entryCount++ {
		locator = append(locator, block.ID)
		if entryCount > linearEntryCount {
			heightStep *= 2
		}
		block = block.Ancestor(max(block.Height-heightStep, 0))
	}
	return locator
}

// handleFetchRequest sends requester up to maxResponseBlocks blocks of the requested block's chain, starting above the
// common ancestor that the locator identifies. It sends nothing if the node lacks the requested block, or if its mining
// strategy hides that block from requester. If a tip request shows that the node lacks the requester's tip, it requests that.
func (n *Node) handleFetchRequest(now units.Time, requester units.Node, request *FetchRequest) {
	if request.isTipRequest() && len(request.Locator) > 0 {
		n.requestBlock(now, requester, n.sync.orphanPool.findMissingBlock(request.Locator[0]))
	}

	requestedBlock := n.view.Tip()
	if !request.isTipRequest() {
		requestedBlock = n.findAcceptedBlock(request.RequestedID)
	}
	if requestedBlock == nil || !n.miner.Shows(n.buildMinerContext(now), requestedBlock, requester) {
		return
	}

	commonHeight := n.findCommonHeight(requestedBlock, request.Locator)
	blockCount := min(requestedBlock.Height-commonHeight, maxResponseBlocks)
	if blockCount > 0 {
		blocks := make([]*chain.Block, blockCount)
		block := requestedBlock.Ancestor(commonHeight + blockCount)
		for i := range slices.Backward(blocks) {
			blocks[i] = block
			block = block.Prev
		}
		response := n.shared.newFetchResponse(requestedBlock.ID, blocks)
		n.env.Send(requester, response)
	}
	if n.voter != nil {
		n.voter.sendLatestCertificate(requester)
	}
}

// findCommonHeight returns the greatest height at which the chain of block is known to agree with a chain in locator. It
// ignores locator entries that are not in the view, and returns 0, the height of genesis, if none is.
func (n *Node) findCommonHeight(block *chain.Block, locator []chain.ID) int64 {
	var commonHeight int64
	for _, id := range locator {
		if locatorBlock := n.findAcceptedBlock(id); locatorBlock != nil {
			commonHeight = max(commonHeight, chain.FindCommonAncestor(locatorBlock, block).Height)
		}
	}
	return commonHeight
}

// handleFetchResponse processes the blocks of response, which must contain at least one. It relays them if the response is
// complete, and requests the remainder if it is partial.
func (n *Node) handleFetchResponse(now units.Time, from units.Node, response *FetchResponse) {
	var acceptedBlocks []*chain.Block
	var lastBlock *chain.Block
	for _, block := range response.Blocks {
		lastBlock = n.shared.MiningRules.Store.LookupStoredBlock(block)
		isAccepted := n.tryAcceptBlock(now, from, lastBlock)
		if isAccepted {
			acceptedBlocks = append(acceptedBlocks, lastBlock)
		}
	}

	switch {
	case lastBlock.ID == response.RequestedID:
		n.relayBlocks(now, acceptedBlocks)
	case !n.hasLinkedBlock(lastBlock):
		// The response has invalid blocks, and a retry would return the same ones.
		n.sync.requests = slices.DeleteFunc(n.sync.requests, func(request blockRequest) bool {
			return request.blockID == response.RequestedID
		})
	case !n.hasLinkedBlock(n.shared.MiningRules.Store.Get(response.RequestedID)):
		n.requestRemainingBlocks(now, from, response.RequestedID, lastBlock)
	}

	n.processPendingBlocks(now)
	if len(acceptedBlocks) > 0 {
		n.handleAcceptedBlocks(now, from, acceptedBlocks[len(acceptedBlocks)-1])
	}
}

// requestRemainingBlocks continues the request for requestedID after a partial response from source that ended at lastBlock.
func (n *Node) requestRemainingBlocks(now units.Time, source units.Node, requestedID chain.ID, lastBlock *chain.Block) {
	request := n.sync.findRequest(requestedID)
	if request == nil {
		request = n.sync.addRequest(source, requestedID)
	}
	// A duplicate response makes no progress, and must not start a second sequence of requests.
	if request.lastReceivedBlock != nil && lastBlock.Height <= request.lastReceivedBlock.Height {
		return
	}

	request.source = source
	request.lastReceivedBlock = lastBlock
	request.attemptCount = 0
	n.sendFetchAttempt(now, request)
}
