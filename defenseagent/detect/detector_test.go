package detect

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/keyed"
)

const (
	testWindowBlocks = 144
	// testAlpha and testTheta are the false discovery rate and the score threshold at which the tests flag a suspect.
	testAlpha, testTheta = 0.05, 0.75
)

// chainModel describes a simulated chain whose difficulty is retargeted after each window.
type chainModel struct {
	seed         int64
	blockCount   int
	windowBlocks int
	// operatorNames fixes the order of the random selection among the keys of getHashrates.
	operatorNames []string
	getHashrates  func(height int) map[string]float64
}

func (m chainModel) generateBlocks() []Block {
	const targetIntervalSeconds = 600
	random := keyed.New(m.seed, "test chain").Stream()
	difficulty := 1.0
	windowSeconds := 0.0

	var blocks []Block
	for height := range m.blockCount {
		hashrates := m.getHashrates(height)
		totalHashrate := 0.0
		for _, name := range m.operatorNames {
			totalHashrate += hashrates[name]
		}

		block := Block{IntervalSeconds: targetIntervalSeconds * difficulty / totalHashrate * random.Exp(), Difficulty: difficulty}
		remainingHashrate := random.Float() * totalHashrate
		for _, name := range m.operatorNames {
			remainingHashrate -= hashrates[name]
			if remainingHashrate < 0 {
				block.Operator = name
				break
			}
		}
		blocks = append(blocks, block)

		windowSeconds += block.IntervalSeconds
		if (height+1)%m.windowBlocks == 0 {
			difficulty = difficulty * targetIntervalSeconds * float64(m.windowBlocks) / windowSeconds
			windowSeconds = 0
		}
	}
	return blocks
}

// waveModel describes a network with a steady pool of 25%, forty small steady miners, and a wave attacker of 30%.
type waveModel struct {
	seed         int64
	blockCount   int
	windowBlocks int
	// attackerNameCount is the number of names, from wave0 on, over which the attacker is split.
	attackerNameCount int
	// amplitude is the fraction of its hashrate that the attacker switches off in two of every three windows.
	amplitude float64
}

func (m waveModel) generateBlocks() []Block {
	names := []string{"pool"}
	activeHashrates := map[string]float64{"pool": 0.25}
	for i := range 40 {
		name := fmt.Sprint("small", i)
		names = append(names, name)
		activeHashrates[name] = 0.45 / 40
	}

	idleHashrates := maps.Clone(activeHashrates)
	for i := range m.attackerNameCount {
		name := fmt.Sprint("wave", i)
		names = append(names, name)
		activeHashrates[name] = 0.3 / float64(m.attackerNameCount)
		idleHashrates[name] = 0.3 * (1 - m.amplitude) / float64(m.attackerNameCount)
	}

	getHashrates := func(height int) map[string]float64 {
		if height%(3*m.windowBlocks) < m.windowBlocks {
			return activeHashrates
		}
		return idleHashrates
	}
	model := chainModel{
		seed: m.seed, blockCount: m.blockCount, windowBlocks: m.windowBlocks, operatorNames: names, getHashrates: getHashrates,
	}
	return model.generateBlocks()
}

// generateCollusionBlocks returns a chain with a deep wave attack under eight names.
func generateCollusionBlocks(seed int64, blockCount int) []Block {
	model := waveModel{seed: seed, blockCount: blockCount, windowBlocks: testWindowBlocks, attackerNameCount: 8, amplitude: 0.9}
	return model.generateBlocks()
}

// scoreAfterEachBin adds blocks to d, and returns the evidence after each bin.
func scoreAfterEachBin(d *Detector, blocks []Block) (evidenceByBin []*Evidence) {
	for _, block := range blocks {
		d.AddBlock(block)
		if len(d.operatorByBlock)%d.blocksPerBin == 0 {
			evidenceByBin = append(evidenceByBin, d.ScoreOperators())
		}
	}
	return evidenceByBin
}

// listFlaggedNames returns the sorted names of the suspects that pass testAlpha and testTheta.
func listFlaggedNames(d *Detector, evidence *Evidence) (names []string) {
	for _, suspect := range evidence.Suspects[:evidence.CountDiscoveries(testAlpha)] {
		if suspect.Score > testTheta {
			names = append(names, d.OperatorName(suspect.Operators[0]))
		}
	}
	slices.Sort(names)
	return names
}

// requireNoFlagsInAnyBin scores blocks, which were generated from seed, and fails if an operator is flagged after any bin.
func requireNoFlagsInAnyBin(t *testing.T, seed int64, blocks []Block) {
	t.Helper()
	d := New(testWindowBlocks)
	for binIndex, evidence := range scoreAfterEachBin(d, blocks) {
		if names := listFlaggedNames(d, evidence); names != nil {
			t.Fatalf("seed %d, bin %d: flagged = %v, expected none", seed, binIndex, names)
		}
	}
}

func TestDetectorNeverFlagsSteadyMiners(t *testing.T) {
	for seed := range int64(8) {
		model := waveModel{seed: seed, blockCount: 4320, windowBlocks: testWindowBlocks, attackerNameCount: 1, amplitude: 0}
		requireNoFlagsInAnyBin(t, seed, model.generateBlocks())
	}
}

func TestDetectorFlagsWaveAtEveryWindowLength(t *testing.T) {
	for _, windowBlocks := range []int{100, 144, 2016, MaxWindowBlocks} {
		model := waveModel{seed: 1, blockCount: 12 * windowBlocks, windowBlocks: windowBlocks, attackerNameCount: 1, amplitude: 0.9}
		d := New(windowBlocks)
		evidenceByBin := scoreAfterEachBin(d, model.generateBlocks())

		actual := listFlaggedNames(d, evidenceByBin[len(evidenceByBin)-1])
		if expected := []string{"wave0"}; !slices.Equal(actual, expected) {
			t.Errorf("window %d: flagged = %v, expected %v", windowBlocks, actual, expected)
		}
	}
}

func TestPeakScoresExtendReportedScoresToAllOperators(t *testing.T) {
	blocks := generateCollusionBlocks(2, 1440)
	d := New(testWindowBlocks)
	reportedPeakByName := map[string]float64{}
	for _, evidence := range scoreAfterEachBin(d, blocks) {
		for _, suspect := range evidence.Suspects {
			for _, operator := range suspect.Operators {
				name := d.OperatorName(operator)
				reportedPeakByName[name] = max(reportedPeakByName[name], suspect.Score)
			}
		}
	}

	peakByName := ComputePeakScores(blocks, testWindowBlocks, (*Detector).ScoreOperators)
	if len(peakByName) != len(d.operators) || len(reportedPeakByName) == len(d.operators) {
		t.Fatalf("%d of %d operators have a peak and %d are reported, expected all and fewer",
			len(peakByName), len(d.operators), len(reportedPeakByName))
	}
	for name, peak := range peakByName {
		if expected := reportedPeakByName[name]; peak <= 0 || max(peak, minReportedScore) != max(expected, minReportedScore) {
			t.Errorf("%s has the peak score %g, expected one above 0 that matches the reported %g", name, peak, expected)
		}
	}
}

func TestDetectorAssignsColludersToOneGroup(t *testing.T) {
	d := New(testWindowBlocks)
	evidenceByBin := scoreAfterEachBin(d, generateCollusionBlocks(2, 2880))
	evidence := evidenceByBin[len(evidenceByBin)-1]
	if names := listFlaggedNames(d, evidence); len(names) != 8 || !strings.HasPrefix(names[0], "wave") {
		t.Fatalf("flagged = %v, expected the attacker's 8 names", names)
	}

	expectedGroupID := evidence.Suspects[0].GroupID
	for _, suspect := range evidence.Suspects[:evidence.CountDiscoveries(testAlpha)] {
		if suspect.GroupID != expectedGroupID || suspect.GroupSize < 8 || suspect.GroupSize > 10 {
			t.Errorf("%s is in group %s of size %d, expected group %s of size 8 to 10",
				d.OperatorName(suspect.Operators[0]), d.OperatorName(suspect.GroupID), suspect.GroupSize, d.OperatorName(expectedGroupID))
		}
	}
}

// A miner with the hashrate share b that mines in every second epoch has the advantage b / ((1-b)(2-b)).
func TestDetectorAdvantageMatchesClosedForm(t *testing.T) {
	const seedCount = 10
	const b = 0.3
	getHashrates := func(height int) map[string]float64 {
		return map[string]float64{"steady": 1 - b, "wave": b * float64(1-height/testWindowBlocks%2)}
	}

	meanAdvantage := 0.0
	for seed := range int64(seedCount) {
		model := chainModel{
			seed: seed, blockCount: 4608, windowBlocks: testWindowBlocks,
			operatorNames: []string{"steady", "wave"}, getHashrates: getHashrates,
		}
		d := New(testWindowBlocks)
		for _, block := range model.generateBlocks() {
			d.AddBlock(block)
		}

		suspect := d.ScoreOperators().Suspects[0]
		if name := d.OperatorName(suspect.Operators[0]); name != "wave" {
			t.Fatalf("seed %d: first suspect = %s (%+v), expected wave", seed, name, suspect)
		}
		meanAdvantage += suspect.Advantage / seedCount
	}

	if expected := b / ((1 - b) * (2 - b)); math.Abs(meanAdvantage-expected) > 0.02 {
		t.Errorf("mean advantage = %.3f, expected %.3f", meanAdvantage, expected)
	}
}

func TestDetectorIgnoresSingleOutageAndLateJoin(t *testing.T) {
	getHashrates := func(height int) map[string]float64 {
		hashrates := map[string]float64{"steady": 0.5, "outage": 0.3, "late": 0.3}
		if height > 700 && height < 1100 {
			hashrates["outage"] = 0
		}
		if height < 2000 {
			hashrates["late"] = 0
		}
		return hashrates
	}

	for seed := range int64(4) {
		model := chainModel{
			seed: seed, blockCount: 3456, windowBlocks: testWindowBlocks,
			operatorNames: []string{"steady", "outage", "late"}, getHashrates: getHashrates,
		}
		requireNoFlagsInAnyBin(t, seed, model.generateBlocks())
	}
}

func TestDetectorEvidenceIsInvariantUnderRenaming(t *testing.T) {
	blocks := generateCollusionBlocks(3, 1440)
	renamedBlocks := slices.Clone(blocks)
	for i := range renamedBlocks {
		renamedBlocks[i].Operator = fmt.Sprintf("%x", keyed.New(1, renamedBlocks[i].Operator).At(0))
	}

	expected := scoreAfterEachBin(New(testWindowBlocks), blocks)
	if suspectCount := len(expected[len(expected)-1].Suspects); suspectCount < 8 {
		t.Errorf("the final evidence has %d suspects, expected at least 8", suspectCount)
	}
	actual := scoreAfterEachBin(New(testWindowBlocks), renamedBlocks)
	for binIndex := range expected {
		if !reflect.DeepEqual(actual[binIndex], expected[binIndex]) {
			t.Fatalf("bin %d: evidence after renaming = %+v, expected %+v", binIndex, actual[binIndex], expected[binIndex])
		}
	}
}

func hasValidNumbers(suspect Suspect) bool {
	areProbabilitiesValid := suspect.Score >= 0 && suspect.Score <= 1 && suspect.PValue >= 0 && suspect.PValue <= 1
	return areProbabilitiesValid && !math.IsNaN(suspect.LogLikelihoodRatio+suspect.Advantage)
}

func TestDetectorReturnsValidNumbersForDegenerateChains(t *testing.T) {
	const secondsPerYear = 3e7
	for _, testCase := range []struct {
		name        string
		modifyBlock func(index int, block *Block)
	}{
		{name: "zero intervals", modifyBlock: func(_ int, block *Block) { block.IntervalSeconds = 0 }},
		{name: "negative intervals", modifyBlock: func(_ int, block *Block) { block.IntervalSeconds = -block.IntervalSeconds }},
		{name: "intervals of a year", modifyBlock: func(index int, block *Block) {
			if index%1000 == 500 {
				block.IntervalSeconds += secondsPerYear
			}
		}},
		{name: "extreme difficulties", modifyBlock: func(index int, block *Block) {
			block.Difficulty = math.Pow(10, float64(index%61-30))
		}},
		{name: "single operator", modifyBlock: func(_ int, block *Block) { block.Operator = "" }},
		{name: "new operator for each block", modifyBlock: func(index int, block *Block) { block.Operator = fmt.Sprint(index) }},
	} {
		for _, windowBlocks := range []int{MinWindowBlocks, 144, MaxWindowBlocks} {
			model := waveModel{seed: 4, blockCount: 5 * windowBlocks, windowBlocks: windowBlocks, attackerNameCount: 1, amplitude: 1}
			blocks := model.generateBlocks()
			for i := range blocks {
				testCase.modifyBlock(i, &blocks[i])
			}

			for _, evidence := range scoreAfterEachBin(New(windowBlocks), blocks) {
				for _, suspect := range evidence.Suspects {
					if !hasValidNumbers(suspect) {
						t.Fatalf("%s, window %d: suspect = %+v, expected probabilities from 0 to 1 and no NaN",
							testCase.name, windowBlocks, suspect)
					}
				}
			}
		}
	}
}

func TestRatioProductRecoversFromBelowFloat64Range(t *testing.T) {
	product := emptyProduct
	for range 2000 {
		product.multiplyBy(0.125)
	}
	for range 2001 {
		product.multiplyBy(8)
	}
	if actual := product.computeClampedRatio(); actual != 8 {
		t.Errorf("product = %g, expected 8", actual)
	}
}

func TestCountDiscoveriesFollowsBenjaminiHochberg(t *testing.T) {
	for _, testCase := range []struct {
		name            string
		pValues         []float64
		hypothesisCount int
		expected        int
	}{
		{
			name:            "example in section 4 of Benjamini and Hochberg (1995)",
			pValues:         []float64{0.0001, 0.0004, 0.0019, 0.0095, 0.0201, 0.0278, 0.0298, 0.0344, 0.0459, 0.324},
			hypothesisCount: 15,
			expected:        4,
		},
		{name: "p-value above its bound, followed by one that passes", pValues: []float64{0.04, 0.045}, hypothesisCount: 2, expected: 2},
	} {
		getPValue := func(rank int) float64 { return testCase.pValues[rank] }
		actual := CountDiscoveries(len(testCase.pValues), testCase.hypothesisCount, 0.05, getPValue)
		if actual != testCase.expected {
			t.Errorf("%s: %d discoveries, expected %d", testCase.name, actual, testCase.expected)
		}
	}
}

func BenchmarkScoreThirtyDays(b *testing.B) {
	blocks := generateCollusionBlocks(1, 30*testWindowBlocks)
	for b.Loop() {
		scoreAfterEachBin(New(testWindowBlocks), blocks)
	}
}
