package cluster

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"
)

const (
	// orchestratorName is the orchestrator's name in the membership.
	orchestratorName = "orchestrator"
	// defaultRecheckTimeout is how long a member that memberlist has declared dead may take to respond to a direct state
	// exchange. memberlist's own detection takes about 6 s in a small cluster. In a large cluster it takes longer than
	// controlKeepAlive and streamStallTimeout, so those detect the failure first.
	defaultRecheckTimeout = 10 * time.Second
	// exchangeRetryDelay is the pause after a failed state exchange.
	exchangeRetryDelay = time.Second
	// workersPerSlowdownStep is the number of workers for which memberlist's intervals grow by one step.
	workersPerSlowdownStep = 16
)

// membershipConfig contains the settings that are specific to one member.
type membershipConfig struct {
	name string
	// bindAddress is the IP address on which the member listens, at a free port.
	bindAddress netip.Addr
	secret      Secret
	// isMonitored reports whether the failure of a member concerns this process.
	isMonitored func(name string) bool
	// onMemberLost is called, on another goroutine, for each monitored member that fails.
	onMemberLost func(name string)
}

// membership is this process's member of the cluster's memberlist. It implements [memberlist.EventDelegate].
type membership struct {
	config membershipConfig
	list   *memberlist.Memberlist
	// recheckTimeout is a time.Duration: see defaultRecheckTimeout. It may be longer until endStartup is called.
	recheckTimeout atomic.Int64

	// mutex guards ipByName.
	mutex sync.Mutex
	// ipByName contains every member that has ever been known, including this one and those that were declared dead.
	ipByName map[string]netip.Addr
}

// startMembership starts a member for the run that assignment describes. The member has no peers until a state exchange.
// Until endStartup is called, its recheck timeout is half of the run's join timeout, if that exceeds the default.
func startMembership(assignment joinResponse, config membershipConfig) (*membership, error) {
	m := &membership{config: config, ipByName: map[string]netip.Addr{}}
	m.recheckTimeout.Store(int64(max(assignment.JoinTimeout/2, defaultRecheckTimeout)))

	listConfig := newMemberlistConfig(assignment, config)
	listConfig.Events = m

	var err error
	m.list, err = memberlist.Create(listConfig)
	if err != nil {
		return nil, fmt.Errorf("memberlist: %w", err)
	}
	return m, nil
}

func newMemberlistConfig(assignment joinResponse, config membershipConfig) *memberlist.Config {
	listConfig := memberlist.DefaultLANConfig()
	listConfig.Name = config.name
	listConfig.SecretKey = config.secret.deriveKey("members " + assignment.RunID)
	listConfig.BindAddr = config.bindAddress.String()
	listConfig.BindPort = 0
	listConfig.AdvertisePort = 0
	listConfig.LogOutput = io.Discard
	listConfig.EnableCompression = false

	// The defaults delay failure detection: a suspicion with few confirmations lasts up to 6 times as long, and a slow
	// member's probe interval grows up to 8 times.
	listConfig.SuspicionMaxTimeoutMult = 1
	listConfig.AwarenessMaxMultiplier = 2

	// Each packet to a new member floods a container bridge with an ARP request, so a large cluster must send less often.
	slowdownSteps := time.Duration(assignment.WorkerCount / workersPerSlowdownStep)
	listConfig.GossipInterval *= 1 + 2*slowdownSteps
	listConfig.ProbeInterval += slowdownSteps * time.Second / 2
	listConfig.ProbeTimeout = listConfig.ProbeInterval / 2
	return listConfig
}

// endStartup sets the recheck timeout to its default. Before this call it may be longer, because a process can stall for a
// long time while it loads the run.
func (m *membership) endStartup() { m.recheckTimeout.Store(int64(defaultRecheckTimeout)) }

// getLocalAddress returns the host and port at which other members reach this one.
func (m *membership) getLocalAddress() string { return m.list.LocalNode().Address() }

// findMemberIP returns the IP address of a member, even if it has been declared dead.
func (m *membership) findMemberIP(name string) (ip netip.Addr, isKnown bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	ip, isKnown = m.ipByName[name]
	return ip, isKnown
}

// countKnownMembers returns the number of members that have ever been known, including this one.
func (m *membership) countKnownMembers() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	return len(m.ipByName)
}

// exchangeState exchanges member lists with the member at address.
func (m *membership) exchangeState(address string) error {
	_, err := m.list.Join([]string{address})
	return err
}

// exchangeStateWithRetry calls exchangeState until it succeeds or ctx is canceled.
func (m *membership) exchangeStateWithRetry(ctx context.Context, address string) error {
	for {
		err := m.exchangeState(address)
		if err == nil {
			return nil
		}

		select {
		case <-time.After(exchangeRetryDelay):
		case <-ctx.Done():
			return fmt.Errorf("memberlist: %w", err)
		}
	}
}

// NotifyJoin implements [memberlist.EventDelegate].
func (m *membership) NotifyJoin(member *memberlist.Node) {
	m.mutex.Lock()
	defer m.mutex.Unlock()

	ip, _ := netip.AddrFromSlice(member.Addr)
	m.ipByName[member.Name] = ip.Unmap()
}

// NotifyLeave implements [memberlist.EventDelegate].
//
// No member leaves voluntarily during a run, so memberlist has declared this one dead. On an overloaded machine that also
// happens to members that are only slow. The member is therefore reported as lost only if a direct state exchange does not
// succeed within the recheck timeout. A live member learns from that exchange that it was declared dead, and refutes it.
func (m *membership) NotifyLeave(member *memberlist.Node) {
	name, address := member.Name, member.Address()
	if !m.config.isMonitored(name) {
		return
	}

	timeout := time.Duration(m.recheckTimeout.Load())
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	cancelLossReport := context.AfterFunc(ctx, func() { m.config.onMemberLost(name) })
	go func() {
		defer cancel()
		err := m.exchangeStateWithRetry(ctx, address)
		if err == nil {
			cancelLossReport()
		}
	}()
}

// NotifyUpdate implements [memberlist.EventDelegate]. It does nothing.
func (*membership) NotifyUpdate(*memberlist.Node) {}

// Close stops the member without notifying the others.
func (m *membership) Close() {
	_ = m.list.Shutdown() // always returns nil
}
