package deploy_test

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/orchestrator/deploy"
	"github.com/wavetank/wavetank/orchestrator/runtest"
)

// The nested module integration tests the Kubernetes manifests against the Kubernetes API types.

func TestSweepMemoryLimitIsThatOfLargestVariant(t *testing.T) {
	const shardCount = 2
	shortJob := clitest.NewDeployJob(t, 0, shardCount)
	longJob := clitest.NewDeployJob(t, 0, shardCount, "duration=3000d")
	mixedJob := clitest.NewDeployJob(t, 0, shardCount, "duration=3000d", "nodes=200")

	if longJob.MemoryLimitMiB <= shortJob.MemoryLimitMiB {
		t.Errorf("the limit for 3000 days is %d MiB, expected more than the %d MiB for 1 day",
			longJob.MemoryLimitMiB, shortJob.MemoryLimitMiB)
	}
	if mixedJob.MemoryLimitMiB != longJob.MemoryLimitMiB {
		t.Errorf("the limit with an additional variant of 200 nodes is %d MiB, expected %d MiB",
			mixedJob.MemoryLimitMiB, longJob.MemoryLimitMiB)
	}
}

func TestRenderComposeRejectsFileThatIsNotWorldReadable(t *testing.T) {
	job := clitest.NewDeployJob(t, 2, 0)
	if err := os.Chmod(job.FilePaths[0], 0o600); err != nil {
		t.Fatal(err)
	}

	_, err := deploy.RenderCompose(job)
	if err == nil || !strings.Contains(err.Error(), "chmod") {
		t.Errorf("RenderCompose returned the error %v for a file with mode 0600, expected one that mentions chmod", err)
	}
}

// composeFile is the part of a Compose file that decides the containers' addresses.
type composeFile struct {
	Services map[string]struct {
		Deploy struct {
			EndpointMode string `yaml:"endpoint_mode"`
		}
	}
	Networks map[string]struct {
		Internal bool
		IPAM     struct{ Config []struct{ Subnet string } }
	}
}

// renderComposeFile returns the Compose file for a run with one node on each of workerCount workers.
func renderComposeFile(t *testing.T, workerCount int) (text string, parsed composeFile) {
	t.Helper()
	job := deploy.Job{Image: "wavetank:local", WorkerCount: workerCount}
	if err := job.IncludeScenario(runtest.Resolve(t, "duration: 1d", fmt.Sprint("nodes=", workerCount))); err != nil {
		t.Fatal(err)
	}
	text, err := deploy.RenderCompose(job)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return text, parsed
}

func TestComposeSubnetHasAnAddressForEachSwarmContainer(t *testing.T) {
	for _, workerCount := range []int{10, 140, 260, 1024} {
		_, file := renderComposeFile(t, workerCount)
		// A Swarm gives a service a virtual address besides that of its container, unless its endpoint mode is dnsrr.
		addressCount := len(file.Services)
		for _, service := range file.Services {
			if service.Deploy.EndpointMode != "dnsrr" {
				addressCount++
			}
		}
		network := file.Networks["default"]
		prefixBits := 24
		if ranges := network.IPAM.Config; len(ranges) > 0 {
			prefixBits = netip.MustParsePrefix(ranges[0].Subnet).Bits()
		}
		const reservedCount = 4 // network, broadcast, gateway and load balancer
		if capacity := 1<<(32-prefixBits) - reservedCount; addressCount > capacity || len(file.Services) != workerCount+1 {
			t.Errorf("%d workers: %d services need %d addresses, and the subnet has %d",
				workerCount, len(file.Services), addressCount, capacity)
		}
		if !network.Internal {
			t.Errorf("%d workers: the network has external access", workerCount)
		}
	}
}

func TestComposeWarnsBeforeDefaultARPTableOverflows(t *testing.T) {
	// 30 workers and the orchestrator are at most 930 ordered pairs. 120 workers have 960 links between them, and 240 control entries.
	for workerCount, expected := range map[int]bool{30: false, 120: true} {
		text, _ := renderComposeFile(t, workerCount)
		if actual := strings.Contains(text, "sysctl -w net.ipv4.neigh.default.gc_thresh3="); actual != expected {
			t.Errorf("%d workers: the warning about the ARP table is %t, expected %t", workerCount, actual, expected)
		}
	}
}
