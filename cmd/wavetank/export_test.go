package main

import (
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
)

func TestExportReportsWhatItSkipsAndRejectsBadFlags(t *testing.T) {
	t.Parallel()
	shell := clitest.NewShell(t)
	shell.WriteFile("small.yaml", "{consensus: pbft, nodes: 4, duration: 5 rounds}")
	shell.RequireSuccess("wavetank sweep small.yaml --seeds 6 --keep all --out sweep --sample pbft.error_rate=0.01..0.02")
	shell.RequireRejection("wavetank export sweep", "needs --out")
	shell.RequireRejection("wavetank export sweep --out data --format xlsx", "jsonl or csv")
	shell.RequireRejection("wavetank export sweep --out data --split 1,1,1", "add up to 300%")
	shell.RequireRejection("wavetank export sweep --out sweep", "is not empty")

	shell.RequireSuccess("echo >> sweep/runs/v0-s2/trace/votes.jsonl")
	shell.RequireRejection("wavetank export sweep --out data", "v0-s2: modified", "--skip-unusable")
	shell.RequireSuccess("wavetank export sweep sweep/runs/v0-s1 --out data --skip-unusable --format csv --include tips",
		"runs in data: 5", "skipped as unusable:\n  sweep/runs/v0-s2", "skipped as duplicates:\n  sweep/runs/v0-s1",
		"note: tips is included")
	shell.RequireSuccess("cat data/labels/runs.csv data/README.md", "attack_intervals,pbft.error_rate\n", "| latency_us | integer |")
}
