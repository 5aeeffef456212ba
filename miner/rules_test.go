package miner

import (
	"errors"
	"testing"

	"github.com/wavetank/wavetank/chain"
	"github.com/wavetank/wavetank/config"
	"github.com/wavetank/wavetank/internal/keyed"
	"github.com/wavetank/wavetank/miner/difficulty"
	"github.com/wavetank/wavetank/units"
)

// newChildHeader returns the header of a child of parent that has the given timestamp and the correct target.
func newChildHeader(rules *Rules, parent *chain.Block, timestamp int64) chain.Header {
	target := rules.getConstraintsAt(parent, timestamp).target
	return chain.Header{Parent: parent.ID, Height: parent.Height + 1, Time: timestamp, Target: target}
}

func TestValidateBlockRejectsWrongTargetAndEarlyTimestamp(t *testing.T) {
	// Under lwma the limit is the median of the previous 11 timestamps, and under etc it is the parent's timestamp.
	for kind, minTimestamp := range map[string]int64{"lwma": -5*600 + 1, "etc": 1} {
		rules := newGenesisContext(kind, 10*units.Minute).Rules
		easierHeader := newChildHeader(rules, rules.Genesis, 600)
		easierHeader.Target = chain.TargetOfBits(easierHeader.Bits + 1)

		for _, testCase := range []struct {
			header   chain.Header
			expected error
		}{
			{header: newChildHeader(rules, rules.Genesis, minTimestamp), expected: nil},
			{header: newChildHeader(rules, rules.Genesis, minTimestamp-1), expected: ErrTimestampTooEarly},
			{header: easierHeader, expected: ErrWrongTarget},
		} {
			block := rules.Store.InternHeader(testCase.header)
			if actual := rules.ValidateBlock(block); !errors.Is(actual, testCase.expected) {
				t.Errorf("%s with timestamp %d: error = %v, expected %v", kind, block.Time, actual, testCase.expected)
			}
		}
	}
}

func TestHonestBlockIsValidAfterAnyValidTimestamps(t *testing.T) {
	for _, kind := range new(config.Choice[difficulty.Config]).Kinds() {
		minerContext := newGenesisContext(kind.Name, 10*units.Minute)
		rules := minerContext.Rules
		futureLimitSeconds := int64(rules.FutureLimit / units.Second)
		random := keyed.New(1, kind.Name).Stream()
		for range 1000 {
			minerContext.setTime(minerContext.Now + units.Time(random.IntN(1200))*units.Second)
			honestTimestamp := Honest{}.Stamp(minerContext, minerContext.Tip)
			honestBlock := rules.Store.InternHeader(newChildHeader(rules, minerContext.Tip, honestTimestamp))
			if err := rules.ValidateBlock(honestBlock); err != nil {
				t.Fatalf("%s at %s: the honest block with timestamp %d is invalid: %v", kind.Name, minerContext.Now, honestTimestamp, err)
			}
			// If the ancestors' timestamps are at the future limit, the minimum timestamp is one second past it.
			if actual, limit := rules.ComputeEarliestAcceptTime(honestBlock), minerContext.Clock+units.Second; actual > limit {
				t.Fatalf("%s at %s: earliest accept time of the honest block with timestamp %d = %s, expected at most %s",
					kind.Name, minerContext.Now, honestTimestamp, actual, limit)
			}

			// Another miner extends the chain with an extreme or a random valid timestamp.
			minTimestamp := rules.MinTimestamp(minerContext.Tip)
			maxTimestamp := minerContext.ClockSeconds() + futureLimitSeconds
			if minTimestamp <= maxTimestamp {
				randomTimestamp := minTimestamp + int64(random.IntN(int(maxTimestamp-minTimestamp+1)))
				candidates := []int64{minTimestamp, maxTimestamp, maxTimestamp, randomTimestamp}
				timestamp := candidates[random.IntN(len(candidates))]
				minerContext.Tip = rules.Store.InternHeader(newChildHeader(rules, minerContext.Tip, timestamp))
			}
		}
	}
}

// nextTargetFunc is the config of a difficulty rule that sets only Next.
type nextTargetFunc func(parent *chain.Block, timestamp int64) chain.Target

func (f nextTargetFunc) Rule(int64) difficulty.Rule { return difficulty.Rule{Next: f} }

func TestNewRulesPanicsOnDifficultyRuleThatViolatesContract(t *testing.T) {
	var callCount uint32
	for _, testCase := range []struct {
		name          string
		rule          nextTargetFunc
		expectedPanic string
	}{
		{name: "nil Next", rule: nil, expectedPanic: "has no Next"},
		{
			name:          "zero target",
			rule:          func(*chain.Block, int64) chain.Target { return chain.Target{} },
			expectedPanic: "sets 0 times",
		},
		{
			name:          "too easy",
			rule:          func(*chain.Block, int64) chain.Target { return chain.TargetOfBits(0x1d00ffff) },
			expectedPanic: "sets 7.63e-06 times",
		},
		{
			name:          "too hard",
			rule:          func(*chain.Block, int64) chain.Target { return chain.TargetOfBits(0x187fffff) },
			expectedPanic: "sets 6.55e+04 times",
		},
		{
			name: "stateful",
			rule: func(parent *chain.Block, _ int64) chain.Target {
				callCount++
				return chain.TargetOfBits(parent.Bits - callCount)
			},
			expectedPanic: "must be stateless",
		},
		{
			name: "reads timestamp without Changes",
			rule: func(parent *chain.Block, timestamp int64) chain.Target {
				if timestamp-parent.Time > 1200 {
					return chain.TargetOfBits(0x1b0fffff)
				}
				return parent.Target
			},
			expectedPanic: "must set Changes",
		},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			miningConfig := Config{BlockTime: 10 * units.Minute, Difficulty: config.Choice[difficulty.Config]{Value: testCase.rule}}
			assertPanicContains(t, testCase.expectedPanic, func() { NewRules(miningConfig) })
		})
	}
}
