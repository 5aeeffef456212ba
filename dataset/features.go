package dataset

import (
	"slices"

	"github.com/wavetank/wavetank/trace"
)

// featureTables classifies every stored table of the trace. A field that is not listed in its table is never exported.
var featureTables = slices.Concat(miningTables, votingTables, workloadTables, networkTables, agentTables)

var (
	heightColumn = newColumn("height", contentPlain, "The height of the block, from 1.")
	viewColumn   = newColumn("view", contentPlain, "The view, which counts the earlier attempts at this height.")
	roundColumn  = newColumn("round", contentPlain, "The sequence number of the round, from 1.")
	idColumn     = newColumn("id", contentBlock, "The block's ID.")
	voterColumn  = newColumn("node", contentNode, "The validator.")
)

const reasonLocalResource = "only the validator itself can measure it"

var blocksTable = newFeatureTable[trace.Block]("height", "A row for each mined block that an honest node had, stale ones too.",
	newColumn("t_us", contentPlain, "The time at which the block was really mined.").
		withHiddenReason("only the miner knows it, and it exposes a false timestamp or a withheld block"),
	idColumn,
	newColumn("parent", contentBlock, "The parent's ID. The genesis block has no row."),
	heightColumn,
	newColumn("miner", contentMiner, "The miner's name in the header."),
	newColumn("timestamp_s", contentPlain, "The time that the header claims."),
	newColumn("bits", contentPlain, "The target in compact form."),
	newColumn("difficulty", contentPlain, "The block's work divided by that of the genesis block."),
	newColumn("vote", contentPlain, "A bit mask in the header: 1 approves a governance proposal, and 2 supports a rollback."),
)

var chainTable = newFeatureTable[trace.BestChainBlock]("height", "A row for each block of the final best chain.", heightColumn, idColumn)

var miningTables = []featureTable{
	blocksTable,
	chainTable,
	newFeatureTable[trace.TipChange]("t_us", "A row for each change of the observer's best chain.",
		newColumn("t_us", contentPlain, "The time of the change."),
		newColumn("node", contentNode, "The observer."),
		newColumn("id", contentBlock, "The new tip."),
		heightColumn,
		newColumn("removed", contentPlain, "The number of blocks that left the best chain."),
	).withHiddenReason("it reveals trace.observer, an honest miner, whose own blocks arrive without a delay"),
	newFeatureTable[trace.Arrival]("t_us", "A row for each block and each node that accepted it, under trace.arrivals.",
		newColumn("t_us", contentPlain, "The time at which the node accepted the block."),
		newColumn("block", contentBlock, "The block's ID."),
		newColumn("node", contentNode, "The node."),
		newColumn("tip_height", contentPlain, "The height of the node's best chain afterward."),
	).withHiddenReason("it reveals true mining times, withheld blocks and the node behind each alias"),
}

var roundsTable = newFeatureTable[trace.Round]("round", "A row for each PBFT round that was decided.",
	newColumn("t_us", contentPlain, "The time by which this round and all earlier ones were decided.").withNullInFormat1(),
	roundColumn,
	heightColumn,
	viewColumn,
	newColumn("proposer", contentNode, "The validator whose turn it was to propose."),
	newColumn("block", contentBlock, "The proposed block, or empty if there was none."),
	newColumn("decision", contentPlain, "accept, reject or timeout."),
	newColumn("reproposal", contentPlain, "Whether the proposal had a prepared certificate, which obliges validators to accept it."),
	newColumn("accepts", contentPlain, "The number of the round's votes that accept."),
	newColumn("rejects", contentPlain, "The number of the round's votes that reject."),
)

var votesTable = newFeatureTable[trace.Vote]("round", "A row for each validator and round.",
	newColumn("t_us", contentPlain, "The time at which the verdict was sent, or the wait for it ended.").withNullInFormat1(),
	roundColumn,
	voterColumn,
	newColumn("verdict", contentPlain, "accept, reject or absent."),
	newColumn("latency_us", contentPlain, "The time from the proposal to the verdict, or the round's timeout if it is absent."),
	newColumn("cpu_us", contentPlain, "The modeled CPU time since the previous verdict.").withHiddenReason(reasonLocalResource),
	newColumn("memory_bytes", contentPlain, "The bytes received since the previous verdict.").withHiddenReason(reasonLocalResource),
)

var proofsTable = newFeatureTable[trace.EquivocationProof]("t_us", "A row for each validator and round with a proof of equivocation.",
	newColumn("t_us", contentPlain, "The time at which the witness had both statements."),
	newColumn("node", contentNode, "The validator that signed both statements."),
	newColumn("witness", contentNode, "The first validator that had both.").withNullInFormat1(),
	heightColumn,
	viewColumn,
	newColumn("first", contentPlain, "The kind of the first statement: propose, accept, reject or commit."),
	newColumn("first_block", contentBlock, "The block of the first statement."),
	newColumn("second", contentPlain, "The kind of the second statement."),
	newColumn("second_block", contentBlock, "The block of the second statement."),
)

var committeesTable = newFeatureTable[trace.CommitteeChange]("t_us", "A row for each validator that adopts a new committee.",
	newColumn("t_us", contentPlain, "The time at which it adopted the committee."),
	voterColumn,
	newColumn("height", contentPlain, "The first height that the new committee decides."),
	newColumn("number", contentPlain, "The sequence number of the change, from 1."),
	newColumn("change", contentPlain, "bar, restore or unseat."),
	newColumn("subject", contentNode, "The validator to which the change applies."),
	newColumn("members", contentText, "The members, separated by commas."),
	newColumn("proposers", contentText, "The members that propose, separated by commas."),
	newColumn("quorum", contentPlain, "The size of a quorum."),
)

var votingTables = []featureTable{
	roundsTable,
	votesTable,
	newFeatureTable[trace.UncountedVote]("height", "A row for each verdict that was late, or whose round has no row.",
		newColumn("sent_us", contentPlain, "The time at which the verdict was sent."),
		voterColumn,
		heightColumn,
		viewColumn,
		newColumn("verdict", contentPlain, "accept or reject."),
	),
	newFeatureTable[trace.Proposal]("t_us", "A row for each proposal that was sent.",
		newColumn("t_us", contentPlain, "The time at which it was sent."),
		newColumn("node", contentNode, "The proposer."),
		heightColumn,
		viewColumn,
		newColumn("block", contentBlock, "The proposed block."),
		newColumn("prepared_view", contentPlain, "The view of the prepared certificate that it carries, or -1."),
	),
	newFeatureTable[trace.ViewChange]("t_us", "A row for each request to change the view.",
		newColumn("t_us", contentPlain, "The time at which it was sent."),
		voterColumn,
		heightColumn,
		newColumn("view", contentPlain, "The requested view."),
		newColumn("cause", contentPlain, "The reason that the validator states: timeout, rejects or joined."),
		newColumn("prepared_view", contentPlain, "The view of the highest prepared certificate that it claims, or -1."),
		newColumn("prepared_block", contentBlock, "The block of that certificate, or empty."),
	),
	newFeatureTable[trace.Certificate]("t_us", "A row for the first commit certificate of each round and block.",
		newColumn("t_us", contentPlain, "The time at which the certificate was complete."),
		newColumn("node", contentNode, "The validator that had it first."),
		heightColumn,
		viewColumn,
		newColumn("block", contentBlock, "The certified block."),
		newColumn("signers", contentText, "The signers, separated by commas."),
	),
	newFeatureTable[trace.Commit]("t_us", "A row for each validator and height that it committed, as a node's status reports it.",
		newColumn("t_us", contentPlain, "The time of the commit."),
		voterColumn,
		heightColumn,
		newColumn("block", contentBlock, "The committed block."),
		newColumn("view", contentPlain, "The view of the block's certificate, or -1 if it had none of its own."),
	),
	proofsTable,
	committeesTable,
}

var workloadTables = []featureTable{
	newFeatureTable[trace.BlockBody]("t_us", "A row for each block that was mined or proposed, under a workload.",
		newColumn("t_us", contentPlain, "The time at which the block was really created."),
		newColumn("block", contentBlock, "The block's ID."),
		newColumn("count", contentPlain, "The number of its transactions."),
		newColumn("transactions", contentPlain, "Their indexes, as inclusive ranges that are separated by commas."),
	).withHiddenReason("it reveals true mining times and withheld blocks"),
	newFeatureTable[trace.Load]("height", "A row for each height that confirmed its transactions, under a workload.",
		newColumn("t_us", contentPlain, "The time of the first commit or, under pow, at which the block was really mined."),
		heightColumn,
		newColumn("block", contentBlock, "The block's ID."),
		newColumn("count", contentPlain, "The number of its transactions."),
		newColumn("backlog", contentPlain, "The number of transactions that were then pending."),
		newColumn("latency_min_us", contentPlain, "The latency of its newest transaction, or null."),
		newColumn("latency_p50_us", contentPlain, "The latency of its median transaction, or null."),
		newColumn("latency_max_us", contentPlain, "The latency of its oldest transaction, or null."),
	).withHiddenReason("it reveals true mining times"),
}

var networkTables = []featureTable{
	newFeatureTable[trace.Event]("t_us", "A row for each reorg at any node, and for the start and the end of each fault.",
		newColumn("t_us", contentPlain, "The time of the event."),
		newColumn("kind", contentPlain, "reorg, or the kind of a fault, with _end added for its end."),
		newColumn("node", contentNode, "The node of a reorg."),
		newColumn("block", contentBlock, "The new tip after a reorg."),
		newColumn("height", contentPlain, "The height of that tip."),
		newColumn("count", contentPlain, "The number of blocks that a reorg removed, or of nodes that a fault affects."),
		newColumn("detail", contentText, "The nodes or links that a fault affects."),
	).withHiddenReason("it contains the ground truth of the faults, and the private state of every node"),
	newFeatureTable[trace.Message]("t_us", "A row for each frame that was sent, under trace.messages.",
		newColumn("t_us", contentPlain, "The time at which it was sent."),
		newColumn("from", contentNode, "The sender."),
		newColumn("to", contentNode, "The receiver."),
		newColumn("lane", contentPlain, "gossip or direct."),
		newColumn("kind", contentPlain, "The kind of the message."),
		newColumn("block", contentBlock, "The block that it contains or refers to, or empty."),
		newColumn("bytes", contentPlain, "The modeled size."),
		newColumn("due_us", contentPlain, "The time at which it arrives, or would have arrived."),
		newColumn("dropped", contentPlain, "Whether it was lost."),
	).withHiddenReason("no participant can observe every link"),
	newFeatureTable[trace.NodeSite]("", "A row for each node, if the network comes from a map, a matrix or a graph file.",
		newColumn("node", contentNode, "The node."),
		newColumn("site", contentPlain, "The name of its site."),
		newColumn("latitude", contentPlain, "Degrees north, or null."),
		newColumn("longitude", contentPlain, "Degrees east, or null."),
	).withHiddenReason("a site can identify a node across runs"),
}
