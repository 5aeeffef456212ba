package pbft

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/wavetank/wavetank/internal/defect"
	"github.com/wavetank/wavetank/units"
)

// TestTranscripts runs the files in testdata/transcripts. The flag -rewrite updates their expected output.
//
// The timeout is 3s and links have no delay. The output shows a round as height/view, and names blocks A, B and so on in order
// of first appearance. In the output of status, "early" counts buffered future messages and "refused" counts invalid ones.
// The commands are:
//
//	committee n= [heights=1] [down=] [defect=]          create a cluster, and start all its replicas except down
//	deliver [kind=] [from=] [to=]                       deliver the matching frames in flight, and those sent as a result
//	drop [kind=] [from=] [to=]                          drop the matching frames in flight
//	start-dropping [kind=] [from=] [to=]                drop matching frames when they are sent
//	stop-dropping                                       undo start-dropping
//	timeout nodes=                                      advance the clock to each node's timeout, and fire it
//	tick nodes= at=                                     set the clock and tick the nodes, whether or not a timer has expired
//	run [for=] [view=]                                  deliver all frames and fire all timers, for a duration or up to a view
//	crash nodes=
//	restart nodes=
//	inject from= to= steps= [height=] [view=] [block=]  send proposals or votes that from signs; block is conflicting or invalid
//	forge from= to= view= forgery=                      deliver a view change with a forged prepared certificate
//	flood from= to= heights=                            deliver a vote for each of that many later heights
//	status                                              print the state of each replica
//
// The argument quiet, on any command, omits the trace rows from the output.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata/transcripts", func(t *testing.T, path string) {
		var runner transcriptRunner
		datadriven.RunTest(t, path, runner.runCommand)
	})
}

var (
	defectByName = map[string]defect.Defect{
		"small-quorum":                 defect.SmallQuorum,
		"ignore-prepared-certificates": defect.IgnorePreparedCertificates,
		"count-duplicate-votes":        defect.CountDuplicateVotes,
	}
	stepByName  = map[string]Step{"propose": Propose, "accept": Accept, "reject": Reject, "commit": Commit}
	draftByName = map[string]Draft{"conflicting": {Rival: true}, "invalid": {Flawed: true}}
)

// commandArguments parses the arguments of one transcript command. A malformed value fails the test.
type commandArguments struct {
	t       *testing.T
	command *datadriven.TestData
}

// getString returns the values of key joined by commas, or the empty string if key is absent.
func (a commandArguments) getString(key string) string {
	argument, _ := a.command.Arg(key)
	return strings.Join(argument.Vals, ",")
}

func (a commandArguments) getInteger(key string, defaultValue int64) int64 {
	value := defaultValue
	a.command.MaybeScanArgs(a.t, key, &value)
	return value
}

// getTime returns the value of key, or 100 days, which no transcript reaches, if key is absent.
func (a commandArguments) getTime(key string) units.Time {
	value := 100 * units.Day
	if !a.command.HasArg(key) {
		return value
	}
	if err := value.Set(a.getString(key)); err != nil {
		a.t.Fatalf("%s: %s: %v", a.command.Pos, key, err)
	}
	return value
}

// getNodes returns the nodes that key selects, or nil if key is absent.
func (a commandArguments) getNodes(key string) []units.Node {
	if !a.command.HasArg(key) {
		return nil
	}
	var selection units.Selection
	if err := selection.Set(a.getString(key)); err != nil {
		a.t.Fatalf("%s: %s: %v", a.command.Pos, key, err)
	}
	return selection.Nodes
}

// buildFrameFilter returns the filter for the arguments kind, from and to. An absent argument matches every frame.
func (a commandArguments) buildFrameFilter() frameFilter {
	kinds := a.getString("kind")
	senders := a.getNodes("from")
	receivers := a.getNodes("to")
	return func(candidate frame) bool {
		matchesKind := kinds == "" || slices.Contains(strings.Split(kinds, ","), candidate.message.Kind())
		matchesSender := senders == nil || slices.Contains(senders, candidate.sender)
		matchesReceiver := receivers == nil || slices.Contains(receivers, candidate.receiver)
		return matchesKind && matchesSender && matchesReceiver
	}
}

// transcriptRunner runs the commands of one transcript file. Each committee command replaces its cluster and its formatter.
type transcriptRunner struct {
	cluster   *testCluster
	formatter transcriptFormatter
}

// runCommand runs command and returns its output: the trace rows that it caused, followed by its own text.
func (r *transcriptRunner) runCommand(t *testing.T, command *datadriven.TestData) string {
	output := r.dispatchCommand(command.Cmd, commandArguments{t: t, command: command})

	// Hidden rows are formatted too, so that their blocks get names.
	rows := r.formatter.formatEntries(r.cluster.entries)
	r.cluster.entries = nil
	if !command.HasArg("quiet") {
		output = rows + output
	}

	if output == "" {
		return "ok"
	}
	return output
}

func (r *transcriptRunner) dispatchCommand(name string, arguments commandArguments) (output string) {
	cluster := r.cluster
	switch name {
	case "committee":
		return r.createCluster(arguments)
	case "status":
		return r.formatter.formatStatus(cluster)
	case "deliver":
		cluster.deliverFrames(arguments.buildFrameFilter())
	case "drop":
		cluster.inFlight = slices.DeleteFunc(cluster.inFlight, arguments.buildFrameFilter())
	case "start-dropping":
		cluster.shouldDrop = arguments.buildFrameFilter()
	case "stop-dropping":
		cluster.shouldDrop = nil
	case "run":
		r.runCluster(arguments)
	case "timeout":
		r.fireTimeouts(arguments)
	case "tick":
		cluster.now = arguments.getTime("at")
		for _, node := range arguments.getNodes("nodes") {
			cluster.hosts[node].Tick()
		}
	case "crash":
		for _, node := range arguments.getNodes("nodes") {
			cluster.isCrashed[node] = true
		}
	case "restart":
		for _, node := range arguments.getNodes("nodes") {
			cluster.restartReplica(node, units.Millisecond)
		}
	case "inject":
		r.injectMessages(arguments)
	case "forge":
		r.deliverForgedViewChange(arguments)
	case "flood":
		r.deliverFutureVotes(arguments)
	default:
		arguments.t.Fatalf("%s: unknown command %s", arguments.command.Pos, name)
	}
	return ""
}

func (r *transcriptRunner) createCluster(arguments commandArguments) (output string) {
	validatorCount := int(arguments.getInteger("n", 4))
	config := Config{Defect: defectByName[arguments.getString("defect")]}
	r.cluster = newTestCluster(validatorCount, arguments.getInteger("heights", 1), config)
	r.formatter = transcriptFormatter{}

	for _, node := range arguments.getNodes("down") {
		r.cluster.isCrashed[node] = true
	}
	r.cluster.startReplicas()

	committee := r.cluster.keyring.InitialCommittee
	return fmt.Sprintf("f = %d, quorum = %d\n", committee.MaxFaulty, committee.Quorum)
}

// runCluster runs for the duration "for", or until the last replica has reached the view "view".
func (r *transcriptRunner) runCluster(arguments commandArguments) {
	endTime := r.cluster.now + arguments.getTime("for")
	endView := arguments.getInteger("view", maxView)
	lastReplica := r.cluster.replicas[len(r.cluster.replicas)-1]
	r.cluster.runUntilCondition(endTime, func() bool { return lastReplica.round.View >= endView })
}

func (r *transcriptRunner) fireTimeouts(arguments commandArguments) {
	for _, node := range arguments.getNodes("nodes") {
		deadline := r.cluster.replicas[node].timeoutDeadline
		if deadline == units.Never {
			arguments.t.Fatalf("%s: the timeout timer of %s is not running", arguments.command.Pos, node)
		}
		r.cluster.now = max(r.cluster.now, deadline)
		r.cluster.hosts[node].Tick()
	}
}

// injectMessages sends a correctly signed message for each of the steps, from each sender to each receiver.
func (r *transcriptRunner) injectMessages(arguments commandArguments) {
	round := Round{Height: arguments.getInteger("height", 1), View: arguments.getInteger("view", 0)}
	block := r.cluster.newFirstBlock(round.View, draftByName[arguments.getString("block")])

	for stepName := range strings.SplitSeq(arguments.getString("steps"), ",") {
		step := stepByName[stepName]
		for _, sender := range arguments.getNodes("from") {
			var message Message
			if step == Propose {
				message = r.cluster.signProposal(sender, round, block)
			} else {
				message = r.cluster.signVote(sender, step, round, block)
			}

			for _, receiver := range arguments.getNodes("to") {
				r.cluster.hosts[sender].Send(receiver, message)
			}
		}
	}
}

// deliverForgedViewChange delivers a view change which claims that a conflicting block was prepared in the previous view.
// The certificate repeats the sender's signature, either under the sender's own name (forgery=duplicate-signer)
// or attributed to n0, n1 and so on (forgery=wrong-signers).
func (r *transcriptRunner) deliverForgedViewChange(arguments commandArguments) {
	sender := arguments.getNodes("from")[0]
	view := arguments.getInteger("view", 1)

	signers := slices.Repeat([]units.Node{sender}, r.cluster.keyring.InitialCommittee.Quorum)
	block := r.cluster.newFirstBlock(0, Draft{Rival: true})
	certificate := r.cluster.signCertificate(Accept, Round{Height: 1, View: view - 1}, block, signers...)
	if arguments.getString("forgery") == "wrong-signers" {
		for i := range certificate.Signers {
			certificate.Signers[i].Node = units.Node(i)
		}
	}

	viewChange := NewViewChange(r.cluster.replicas[sender].Sign, sender, Round{Height: 1, View: view}, TimedOut, &certificate)
	for _, receiver := range arguments.getNodes("to") {
		r.cluster.deliverMessage(sender, receiver, viewChange)
	}
}

// deliverFutureVotes delivers an accept for each of "heights" consecutive heights, far above the receiver's.
func (r *transcriptRunner) deliverFutureVotes(arguments commandArguments) {
	const firstHeight = 10
	sender := arguments.getNodes("from")[0]
	receiver := arguments.getNodes("to")[0]
	block := r.cluster.newFirstBlock(0, Draft{})

	for offset := range arguments.getInteger("heights", 0) {
		vote := r.cluster.signVote(sender, Accept, Round{Height: firstHeight + offset}, block)
		r.cluster.deliverMessage(sender, receiver, vote)
	}
}
