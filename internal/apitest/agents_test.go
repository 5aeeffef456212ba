package apitest_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/analysis"
	"github.com/wavetank/wavetank/defenseagent"
	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/defense"
	"github.com/wavetank/wavetank/experiment/trust"
	"github.com/wavetank/wavetank/internal/testenv"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/orchestrator/runtest"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
	"github.com/wavetank/wavetank/trustagent"
)

func init() {
	defenseagent.Register("faulty", "Fails as its key says.", func() defenseagent.ControllerConfig { return &faultyController{} })
	defenseagent.Register("fixed_theta", "Sets theta.", func() defenseagent.ControllerConfig { return &fixedThetaController{Theta: 0.7} })
	defenseagent.Register("greedy", "Follows a policy.", func() defenseagent.ControllerConfig { return &greedyController{} })
	trustagent.Register("constant", "Gives all one score.", func() trustagent.ModelConfig { return &constantModel{Score: 100} })
	trustagent.Register("nan", "Gives all a score of NaN.", func() trustagent.ModelConfig { return &nanModel{} })
}

// Each of the following types is both a config and the controller or model that it constructs.

type faultyController struct {
	Failure string `yaml:"failure" required:"true" enum:"setup,error,panic,clone,masked,nan,unnamed" help:"How it fails."`
}

func (c *faultyController) NewController(defenseagent.Setup) (defenseagent.Controller, error) {
	if c.Failure == "setup" {
		return nil, errors.New("no socket")
	}
	return c, nil
}

func (c *faultyController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	action := observation.ApplyAction(defenseagent.ActionTighten) // The mask forbids it after a few rounds.
	switch c.Failure {
	case "error":
		return action, errors.New("closed pipe")
	case "panic":
		panic("in SelectAction")
	case "nan":
		action.Params.Theta = math.NaN()
	case "unnamed":
		action.Name = ""
	}
	return action, nil
}

func (c *faultyController) Clone() defenseagent.Controller {
	if c.Failure == "clone" {
		panic("in Clone")
	}
	return c
}

type fixedThetaController struct {
	Theta float64 `yaml:"theta" help:"The value of theta."`
}

func (c *fixedThetaController) NewController(defenseagent.Setup) (defenseagent.Controller, error) {
	return c, nil
}

func (c *fixedThetaController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	params := observation.Params
	params.Theta = c.Theta
	return defenseagent.ControlAction{Name: "set", Params: params}, nil
}

func (c *fixedThetaController) Clone() defenseagent.Controller { return c }

type greedyController struct{ actor defenseagent.Actor }

func (*greedyController) Traits() defenseagent.Traits {
	return defenseagent.Traits{PolicyTask: new(defenseagent.NewActionTask())}
}

func (*greedyController) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	return &greedyController{actor: setup.Actor}, nil
}

func (c *greedyController) SelectAction(observation *defenseagent.Observation) (defenseagent.ControlAction, error) {
	actionIndex := c.actor.SelectAction(observation.Features[:], observation.Mask)
	return observation.ApplyAction(defenseagent.Action(actionIndex)), nil
}

func (c *greedyController) Clone() defenseagent.Controller { return c }

type constantModel struct {
	Score float64 `yaml:"score" help:"The score of every validator."`
}

func (m *constantModel) NewModel(trustagent.Setup) (trustagent.Model, error) { return m, nil }

func (*constantModel) ObserveRound(context.Context, *trustagent.Round) error { return nil }

func (m *constantModel) ComputeScores(_ context.Context, terms []trace.TrustScore) ([]float64, error) {
	return slices.Repeat([]float64{m.Score}, len(terms)), nil
}

// nanModel has a required key, so an evaluation omits it.
type nanModel struct {
	Comment string `yaml:"comment" required:"true" help:"Any text."`
}

func (*nanModel) NewModel(trustagent.Setup) (trustagent.Model, error) {
	return &constantModel{Score: math.NaN()}, nil
}

const (
	miningScenario    = "nodes: 4\nduration: 200 blocks\ndefense: {window: 24}\n"
	committeeScenario = "consensus: pbft\nnodes: 4\nduration: 60 rounds\n"
)

func requireInvalidRun(t *testing.T, s *scenario.Scenario, reasonPattern string) {
	t.Helper()
	summary, err := orchestrator.Run(t.Context(), s, orchestrator.Options{Engine: memory.NewLauncher()})
	if err != nil {
		t.Fatal(err)
	}
	if summary.Status != analysis.StatusInvalid || !slices.ContainsFunc(summary.Reasons, regexp.MustCompile(reasonPattern).MatchString) {
		t.Errorf("the run is %s for the reasons %q, expected invalid with a match of %q", summary.Status, summary.Reasons, reasonPattern)
	}
}

func TestFailureOfControllerMakesRunInvalid(t *testing.T) {
	for failure, causePattern := range map[string]string{
		"setup":   "no socket",
		"error":   "closed pipe",
		"panic":   `panic at agents_test.go:\d+: in SelectAction`,
		"clone":   "in Clone",
		"masked":  `the action "tighten" is not allowed`,
		"nan":     "Theta:NaN",
		"unnamed": "Name is empty",
	} {
		controllerOverride := "defense.controller={kind: faulty, failure: " + failure + "}"
		reasonPattern := `^the defense controller faulty failed at height \d+: .*` + causePattern
		for _, deploymentOverride := range []string{"defense.govern=false", "defense.govern=true", "defense.every_node=true"} {
			requireInvalidRun(t, runtest.Resolve(t, miningScenario, controllerOverride, deploymentOverride), reasonPattern)
		}
	}
}

func TestFailureOfOneReplicaMakesRunInvalid(t *testing.T) {
	s := runtest.Resolve(t, miningScenario, "defense.controller=fixed_theta", "defense.every_node=true")
	s.Defense.Controller.Value = &thirdInstanceFailure{ControllerConfig: s.Defense.Controller.Value}
	requireInvalidRun(t, s, `^on n\d, the defense controller fixed_theta failed`)
}

// thirdInstanceFailure fails to construct its third controller. That is a replica, whether the traced one is the first or the last.
type thirdInstanceFailure struct {
	defenseagent.ControllerConfig `yaml:"-"`
	instanceCount                 int
}

func (c *thirdInstanceFailure) NewController(setup defenseagent.Setup) (defenseagent.Controller, error) {
	c.instanceCount++
	if c.instanceCount == 3 {
		return nil, errors.New("no socket")
	}
	return c.ControllerConfig.NewController(setup)
}

func TestInvalidScoreMakesRunInvalid(t *testing.T) {
	requireInvalidRun(t, runtest.Resolve(t, committeeScenario, "trust.model={kind: nan, comment: a}"), "the model nan.* is NaN")
	requireInvalidRun(t, runtest.Resolve(t, committeeScenario, "trust.model={kind: constant, score: 101}"), "the model constant.* is 101")
}

func TestControllerMaySelectParametersBetweenSteps(t *testing.T) {
	result := runtest.RunInMemory(t, miningScenario, "defense.controller=fixed_theta", "defense.controller.theta=0.7123")
	step := runtest.FilterRows[*trace.DefenseStep](result)[0]
	if step.Theta != 0.7123 || step.Action != "set" {
		t.Errorf("first step = %+v, expected the action set and theta 0.7123", step)
	}
}

func TestControllerWithPolicyTaskDecidesAsDQN(t *testing.T) {
	policyOverride := "defense.policy=" + filepath.Join(testenv.FindRepositoryRoot(t), "defenseagent/policies/dqn.json")
	actual := runtest.RunInMemory(t, miningScenario, "defense.controller=greedy", "defense.inference=fixed", policyOverride)
	expected := runtest.RunInMemory(t, miningScenario, "defense.controller=dqn", "defense.inference=fixed")
	if actual.Digest != expected.Digest || *actual.Defense.Deployment.StateCount == 0 {
		t.Errorf("digest = %s after %d fixed-point states, expected %s", actual.Digest, *actual.Defense.Deployment.StateCount, expected.Digest)
	}
}

func TestKeysThatControllerDoesNotDeclareAreRejected(t *testing.T) {
	source, err := scenario.Parse("mining.yaml", []byte(miningScenario))
	if err != nil {
		t.Fatal(err)
	}
	for expectedText, overrides := range map[string][]string{
		"greedy has no shipped policy":                   {"defense.controller=greedy"},
		"gain: does nothing under the controller fixed_": {"defense.controller=fixed_theta", "defense.gain=1"},
		"inference: does nothing under the controller":   {"defense.controller=fixed_theta", "defense.inference=fixed"},
		"failure": {"defense.controller=faulty"},
	} {
		_, err := source.Resolve(overrides...)
		if err == nil || !strings.Contains(err.Error(), expectedText) {
			t.Errorf("%q gave the error %v, expected %q", overrides, err, expectedText)
		}
	}
}

func TestTrustEvaluationIncludesRegisteredModelWithItsKeys(t *testing.T) {
	source, err := scenario.Parse("committee.yaml", []byte(committeeScenario))
	if err != nil {
		t.Fatal(err)
	}
	for expectedLowCount, overrides := range map[float64][]string{0: nil, 4: {"trust.model={kind: constant, score: 0}"}} {
		evaluation := trust.Evaluation{Cases: []trust.Case{{Name: "honest", Source: source}}, Overrides: overrides, SeedCount: 1}
		report, err := evaluation.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}

		added := report.Cases[0].Models[len(trustagent.ScoringModels):]
		if len(added) != 1 || added[0].Model != "constant" || *added[0].HonestLowTierCount.Mean != expectedLowCount {
			t.Errorf("%q: added models = %+v, expected constant with %g honest validators in the low tier", overrides, added, expectedLowCount)
		}
	}
}

func TestDefenseEvaluationIncludesRegisteredControllerWithItsKeys(t *testing.T) {
	evaluation := defense.Evaluation{CaseNames: []string{"honest"}, Overrides: []string{"nodes=8", "duration=3d"}, SeedCount: 1}
	report, err := evaluation.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	added := report.Controllers[len(defense.ListStandardControllers()):]
	if len(added) != 1 || added[0].Name != "fixed_theta" {
		t.Errorf("added controllers = %+v, expected only fixed_theta, since the others need keys", added)
	}

	evaluation.Overrides = append(evaluation.Overrides, "defense.controller={kind: faulty, failure: error}")
	_, err = evaluation.Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "faulty failed at height 12: closed pipe") {
		t.Errorf("error = %v, expected the failure that the override selects", err)
	}
}
