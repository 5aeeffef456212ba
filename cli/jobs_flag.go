package cli

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/experiment/parallel"
)

// maxJobCount is the upper limit of --jobs.
const maxJobCount = 4096

// jobCountValue is the value of --jobs: the number of concurrent runs. Its default, 0, selects one run per core, and cannot be
// set explicitly.
type jobCountValue int

// addJobsFlag adds --jobs, which sets pool.WorkerCount, to cmd.
func addJobsFlag(cmd *cobra.Command, pool *parallel.Pool) {
	cmd.Flags().Var((*jobCountValue)(&pool.WorkerCount), "jobs", "execute `N` runs in parallel (default: one per core)")
}

// String implements pflag.Value.
func (v *jobCountValue) String() string { return strconv.Itoa(int(*v)) }

// Type implements pflag.Value. It returns "int", so that [enforceDecimalFlags] applies to the flag.
func (*jobCountValue) Type() string { return "int" }

// Set implements pflag.Value. It accepts an integer from 1 to [maxJobCount].
func (v *jobCountValue) Set(text string) error {
	jobCount, err := strconv.Atoi(text)
	if err != nil || jobCount < 1 || jobCount > maxJobCount {
		return fmt.Errorf("choose from 1 to %d", maxJobCount)
	}
	*v = jobCountValue(jobCount)
	return nil
}
