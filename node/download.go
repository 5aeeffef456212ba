package node

// This file has the relay modes announce and compact. Headers travel by gossip, so a node receives only the first announcement of
// a block, and duplicates cost no event. If the download from that neighbor times out, the node asks the others to announce again.

import (
	"encoding/binary"
	"slices"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/miner"
	"github.com/wavetank/wavetank/units"
)

// maxDownloads limits syncState.downloads. The oldest download is evicted first, and the block's next descendant requests it again.
const maxDownloads = 256

// download is the state of an announced block that the node has requested from its first announcer.
type download struct {
	block  *chain.Block
	source units.Node
	// fallbackSource is the latest peer that is known to have the block.
	fallbackSource units.Node
	expiryTime     units.Time
}

// findDownload returns the index of the download of the block id, or -1.
func (s *syncState) findDownload(id *chain.ID) int {
	for i := range s.downloads {
		if s.downloads[i].block.ID == *id {
			return i
		}
	}
	return -1
}

// removeDownload removes the download of block, if there is one.
func (s *syncState) removeDownload(block *chain.Block) {
	if index := s.findDownload(&block.ID); index >= 0 {
		s.downloads = slices.Delete(s.downloads, index, index+1)
		s.updateDownloadDeadline()
	}
}

func (s *syncState) updateDownloadDeadline() {
	s.downloadDeadline = units.Never
	for i := range s.downloads {
		s.downloadDeadline = min(s.downloadDeadline, s.downloads[i].expiryTime)
	}
}

// handleRelayMessage processes one step of a download, as its requester or as its source.
func (n *Node) handleRelayMessage(now units.Time, from units.Node, message *RelayMessage) {
	block := n.shared.MiningRules.Store.LookupStoredBlock(message.block)
	switch message.step {
	case stepHeader:
		n.handleHeader(now, from, block)
	case stepCompactBlock:
		n.handleCompactBlock(now, from, block)
	case stepTransactions:
		n.handleBlock(now, from, block)
	default:
		if n.view.Contains(block) && n.miner.Shows(n.buildMinerContext(now), block, from) {
			n.sendRelayResponse(from, block, message)
		}
	}
}

// sendRelayResponse sends the response to request, which concerns block.
func (n *Node) sendRelayResponse(requester units.Node, block *chain.Block, request *RelayMessage) {
	switch {
	case request.step == stepGetHeader:
		n.env.Send(requester, n.shared.getRelayMessage(stepHeader, block, 0))
	case request.step == stepGetTransactions:
		n.env.Send(requester, n.shared.getRelayMessage(stepTransactions, block, request.missingCount))
	case n.shared.Mining.Relay == miner.RelayCompact:
		n.env.Send(requester, n.shared.getRelayMessage(stepCompactBlock, block, 0))
	default:
		n.env.Send(requester, n.shared.getBlockAnnouncement(block))
	}
}

// handleHeader requests block from announcer, unless the node has it or is already downloading it.
func (n *Node) handleHeader(now units.Time, announcer units.Node, block *chain.Block) {
	state := &n.sync
	if n.hasLinkedBlock(block) || state.orphanPool.containsBlock(block.ID) {
		return
	}
	if index := state.findDownload(&block.ID); index >= 0 {
		state.downloads[index].fallbackSource = announcer
		return
	}
	// Any other request does not prevent a download, because its source may have forwarded only the block's certificate.
	if request := state.findRequest(block.ID); request != nil && request.replacesDownload {
		request.source = announcer
		if request.attemptCount == 0 {
			n.sendFetchAttempt(now, request)
		}
		return
	}

	if len(state.downloads) == maxDownloads {
		state.removeDownload(state.downloads[0].block)
	}
	// The block may be queued behind all those that the node is already downloading.
	expiryTime := now + units.Time(len(state.downloads)+1)*n.shared.downloadTimeout
	state.downloads = append(state.downloads, download{block: block, source: announcer, fallbackSource: announcer, expiryTime: expiryTime})
	state.downloadDeadline = min(state.downloadDeadline, expiryTime)
	n.env.Send(announcer, n.shared.getRelayMessage(stepGetBlock, block, 0))
}

// handleCompactBlock reconstructs block from its short IDs, or requests the transactions that the node lacks.
func (n *Node) handleCompactBlock(now units.Time, from units.Node, block *chain.Block) {
	missingCount := n.countMissingTransactions(now, block)
	if missingCount == 0 || n.hasLinkedBlock(block) {
		n.handleBlock(now, from, block)
		return
	}
	n.env.Send(from, n.shared.getRelayMessage(stepGetTransactions, block, uint32(missingCount)))
}

// countMissingTransactions returns the number of transactions of block that the node lacks at now: those of the workload that have
// not reached it, and the share mining.missing_transactions of the others. That number is rounded at random, which preserves its mean.
func (n *Node) countMissingTransactions(now units.Time, block *chain.Block) int {
	rules := n.shared.MiningRules
	inFlightCount := int(rules.Workload.CountInFlight(n.id, now, block.Transactions))
	missingShare := float64(n.shared.Mining.MissingTransactions)
	if missingShare == 0 {
		return inFlightCount
	}

	meanCount := float64(missingShare * float64(rules.CountTransactions(block)-inFlightCount))
	roundingOffset := n.shared.missingTransactionsKey.With(int64(n.id)).Float(binary.BigEndian.Uint64(block.ID[:]))
	return inFlightCount + int(meanCount+roundingOffset)
}

// replaceExpiredDownloads replaces each download that has timed out by a request for the block. The node asks its other neighbors
// for the header, and sends the request's first attempt to the first that announces it. If none does, it uses the fallback source.
func (n *Node) replaceExpiredDownloads(now units.Time) {
	state := &n.sync
	for _, expired := range slices.Clone(state.downloads) {
		if expired.expiryTime > now {
			continue
		}
		state.removeDownload(expired.block)
		if n.hasReceivedBlock(expired.block.ID) {
			continue
		}

		request := state.findRequest(expired.block.ID)
		if request == nil {
			request = state.addRequest(expired.fallbackSource, expired.block.ID)
		}
		request.replacesDownload = true
		request.attemptCount = 0
		request.retryTime = now + n.shared.FetchTimeout
		state.deadline = min(state.deadline, request.retryTime)
		n.env.Multicast(n.listNeighborsExcept(expired.source), n.shared.getRelayMessage(stepGetHeader, expired.block, 0))
	}
}
