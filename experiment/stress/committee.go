package stress

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/node"
	"github.com/wavetank/wavetank/pbft"
)

// DefaultCommittees lists committees of the sizes 3f+1 and 3f+2, under both the pbft and the hybrid consensus.
const DefaultCommittees = "pbft-4,pbft-7,pbft-20,hybrid-4,hybrid-20"

// governedPrefix starts the name of a governed committee.
const governedPrefix = "govern-"

// Committee is the consensus configuration for which a schedule is generated.
type Committee struct {
	// IsHybrid selects the hybrid consensus, in which the committee finalizes mined blocks, instead of pbft.
	IsHybrid bool
	// IsGoverned enables trust.govern, with which the trust agent reconfigures the committee.
	IsGoverned     bool
	ValidatorCount int
}

// ParseCommittees parses a comma-separated list of committee names, such as "pbft-4,govern-hybrid-20".
func ParseCommittees(list string) ([]Committee, error) {
	var committees []Committee
	for name := range strings.SplitSeq(list, ",") {
		committee, err := parseCommittee(name)
		if err != nil {
			return nil, err
		}
		committees = append(committees, committee)
	}
	return committees, nil
}

// parseCommittee parses a name in the format of [Committee.String], ignoring case and surrounding white space.
func parseCommittee(name string) (Committee, error) {
	normalizedName := strings.ToLower(strings.TrimSpace(name))
	baseName, isGoverned := strings.CutPrefix(normalizedName, governedPrefix)
	consensus, sizeText, _ := strings.Cut(baseName, "-")
	validatorCount, err := strconv.Atoi(sizeText)

	isKnownConsensus := consensus == node.PBFT || consensus == node.Hybrid
	if err != nil || !isKnownConsensus || validatorCount < pbft.MinValidators || validatorCount > pbft.MaxValidators {
		return Committee{}, fmt.Errorf(
			"%q is not a committee; write pbft-N or hybrid-N, with N from %d to %d, and add the prefix govern- to enable trust.govern",
			name, pbft.MinValidators, pbft.MaxValidators)
	}
	return Committee{IsHybrid: consensus == node.Hybrid, IsGoverned: isGoverned, ValidatorCount: validatorCount}, nil
}

// String returns the committee's name, such as "pbft-4" or "govern-hybrid-20". The name is part of the random key of a
// schedule, so changing its format changes every schedule.
func (c Committee) String() string {
	name := fmt.Sprintf("%s-%d", c.getConsensusName(), c.ValidatorCount)
	if c.IsGoverned {
		return governedPrefix + name
	}
	return name
}

// getConsensusName returns the value of the scenario's consensus key.
func (c Committee) getConsensusName() string {
	if c.IsHybrid {
		return node.Hybrid
	}
	return node.PBFT
}
