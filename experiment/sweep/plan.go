package sweep

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wavetank/wavetank/config"

	"github.com/wavetank/wavetank/engine/memory"
	"github.com/wavetank/wavetank/experiment/internal/options"
	"github.com/wavetank/wavetank/experiment/parallel"
	"github.com/wavetank/wavetank/internal/process"
	"github.com/wavetank/wavetank/orchestrator"
	"github.com/wavetank/wavetank/scenario"
	"github.com/wavetank/wavetank/trace"
)

// KeepPolicy selects the runs of a sweep whose run directories are kept.
type KeepPolicy string

const (
	// KeepFailed keeps the directories of failed and invalid runs.
	KeepFailed KeepPolicy = "failed"
	// KeepAll keeps the directory of every run.
	KeepAll KeepPolicy = "all"
	// KeepNone writes no run directory.
	KeepNone KeepPolicy = "none"
)

// Config describes a sweep: a scenario to run in many variants, each on the same seeds.
type Config struct {
	// ScenarioName is the path or the example name from which Source was loaded.
	ScenarioName string
	Source       *scenario.Source
	// Overrides apply to every run, before the overrides of its variant.
	Overrides []string
	Axes      []Axis
	// Samples apply after the overrides of the variant.
	Samples []Sample
	// SeedCount is the number of consecutive seeds, the first of which is the scenario's seed.
	SeedCount int

	// Engine defaults to the memory engine.
	Engine orchestrator.Launcher
	// Shard defaults to the whole sweep.
	Shard Shard
	// Keep defaults to KeepFailed.
	Keep KeepPolicy

	// OnVariant, if not nil, is called by BuildPlan with the resolved scenario of each variant: variant 0 first, and then
	// the others in any order. With samples it is called at their minimums and at their maximums. Calls are never concurrent.
	OnVariant func(*scenario.Scenario) error
}

// Plan is a sweep whose variants have all been validated.
type Plan struct {
	Manifest Manifest

	config Config
	// firstScenario is variant 0 on the first seed, with the minimum of each sampled key.
	firstScenario *scenario.Scenario
	// inputDigestByVariant contains the digest of each variant's input files, or "" if it has none. Every run reads those
	// files again, so they could change during the sweep.
	inputDigestByVariant []string
	// knownFields are the fields that the summaries will have, as far as the scenarios determine them.
	knownFields Fields
	// onVariantMutex serializes the calls of config.OnVariant.
	onVariantMutex sync.Mutex
}

// BuildPlan resolves and validates every variant, so that an error in any of them is reported before the first run.
func (c Config) BuildPlan(ctx context.Context) (*Plan, error) {
	if c.Engine.Start == nil {
		c.Engine = memory.NewLauncher()
	}
	c.Shard = cmp.Or(c.Shard, wholeSweep)
	c.Keep = cmp.Or(c.Keep, KeepFailed)
	if !slices.Contains([]KeepPolicy{KeepFailed, KeepAll, KeepNone}, c.Keep) {
		return nil, fmt.Errorf("--keep %s: choose failed, all or none", c.Keep)
	}

	plan := &Plan{Manifest: c.buildManifest(), config: c}
	if err := plan.Manifest.validateGridAndShard(); err != nil {
		return nil, err
	}
	if err := plan.resolveFirstVariant(); err != nil {
		return nil, err
	}
	if err := options.CheckSeedRange(plan.Manifest.FirstSeed, plan.Manifest.SeedCount); err != nil {
		return nil, err
	}
	if err := plan.inspectAllVariants(ctx); err != nil {
		return nil, err
	}
	return plan, nil
}

// buildManifest returns the manifest without Name, FirstSeed and Fingerprint, which depend on the resolved variants.
func (c Config) buildManifest() Manifest {
	// The copies of the slices are never nil, so that an empty one is stored as [] instead of null.
	return Manifest{
		FormatVersion: trace.FormatVersion,
		Build:         process.BuildID(),
		Engine:        c.Engine.Name,
		Scenario:      c.ScenarioName,
		Overrides:     append([]string{}, c.Overrides...),
		Grid:          Grid{Axes: append([]Axis{}, c.Axes...), Samples: slices.Clone(c.Samples), SeedCount: c.SeedCount},
		Shard:         c.Shard,
		HasChecksums:  true,
	}
}

// resolveFirstVariant sets p.firstScenario, copies its name and seed to the manifest, and sets the type of each sample.
func (p *Plan) resolveFirstVariant() error {
	resolved, err := p.resolveAndNotify(0, getMin)
	if err != nil {
		return err
	}
	p.firstScenario = resolved
	p.Manifest.Name = resolved.Name
	p.Manifest.FirstSeed = resolved.Seed
	for i := range p.Manifest.Samples {
		sample := &p.Manifest.Samples[i]
		sample.Type = config.FindValueType(resolved, sample.Key)
		if err := sample.validateRange(); err != nil {
			return err
		}
	}
	return nil
}

func getMin(sample Sample) string { return sample.Min }

func getMax(sample Sample) string { return sample.Max }

// checkSamples returns an error unless each sampled key has the same type in a variant as in the first, and the variant is valid with
// all of them at their maximum. atMinimum is the variant with all of them at their minimum.
func (p *Plan) checkSamples(variantIndex int, atMinimum *scenario.Scenario) error {
	if len(p.Manifest.Samples) == 0 {
		return nil
	}
	for _, sample := range p.Manifest.Samples {
		if typeName := config.FindValueType(atMinimum, sample.Key); typeName != sample.Type {
			return fmt.Errorf("--sample %s: the key has the type %s in the first variant, but %s with %s; sweep them separately",
				sample.Key, sample.Type, typeName, strings.Join(p.Manifest.ListOverrides(variantIndex), ", "))
		}
	}
	_, err := p.resolveAndNotify(variantIndex, getMax)
	return err
}

// resolveAndNotify resolves a variant on the scenario's own seed, with the bound of each sample that selectBound returns.
// It passes the result to config.OnVariant.
func (p *Plan) resolveAndNotify(variantIndex int, selectBound func(Sample) string) (*scenario.Scenario, error) {
	resolved, err := p.resolveVariant(variantIndex, p.Manifest.listSampleOverrides(selectBound))
	if err != nil || p.config.OnVariant == nil {
		return resolved, err
	}

	p.onVariantMutex.Lock()
	defer p.onVariantMutex.Unlock()
	if err := p.config.OnVariant(resolved); err != nil {
		return nil, err
	}
	return resolved, nil
}

// resolveRun returns the scenario of a variant on seed.
func (p *Plan) resolveRun(variantIndex int, seed int64) (*scenario.Scenario, error) {
	return p.resolveVariant(variantIndex, p.Manifest.listDrawnOverrides(seed), fmt.Sprintf("seed=%d", seed))
}

// resolveVariant returns the scenario of a variant with sampleOverrides, and with extraOverrides applied last. An error names the
// variant and the sampled values, and attributes their keys to --vary and --sample instead of --set.
func (p *Plan) resolveVariant(variantIndex int, sampleOverrides []string, extraOverrides ...string) (*scenario.Scenario, error) {
	variantOverrides := p.Manifest.ListOverrides(variantIndex)
	allOverrides := slices.Concat(p.config.Overrides, variantOverrides, sampleOverrides, extraOverrides)
	resolved, err := p.config.Source.Resolve(allOverrides...)
	if err == nil || len(variantOverrides)+len(sampleOverrides) == 0 {
		return resolved, err
	}

	message := err.Error()
	for _, axis := range p.config.Axes {
		message = strings.ReplaceAll(message, "--set "+axis.Key+"=", "--vary "+axis.Key+"=")
	}
	for _, sample := range p.config.Samples {
		message = strings.ReplaceAll(message, "--set "+sample.Key+"=", "--sample "+sample.Key+"=")
	}
	if len(variantOverrides) > 0 {
		message += "\nin the variant " + strings.Join(variantOverrides, ", ")
	}
	if len(sampleOverrides) > 0 {
		message += "\nwith the sampled values " + strings.Join(sampleOverrides, ", ")
	}
	return nil, errors.New(message)
}

// variantInspection is the contribution of one variant to the plan.
type variantInspection struct {
	// scenarioYAML is the concatenation of the variant's resolved scenarios on up to two seeds.
	scenarioYAML []byte
	inputDigest  string
	// fields are those of the variant's summary before a run, when its metrics are still null or zero.
	fields Fields
}

// inspectAllVariants resolves the variants in parallel, and sets the fingerprint, p.inputDigestByVariant and p.knownFields.
func (p *Plan) inspectAllVariants(ctx context.Context) error {
	fingerprint := sha256.New()
	isKnownField := map[string]bool{}
	addInspection := func(_ int, inspection variantInspection) error {
		fingerprint.Write(inspection.scenarioYAML)
		fingerprint.Write([]byte(inspection.inputDigest))
		p.inputDigestByVariant = append(p.inputDigestByVariant, inspection.inputDigest)

		for _, field := range inspection.fields {
			if !isKnownField[field.Name] {
				isKnownField[field.Name] = true
				p.knownFields = append(p.knownFields, field)
			}
		}
		return nil
	}

	if err := parallel.Stream(ctx, parallel.Pool{}, p.Manifest.VariantCount(), p.inspectVariant, addInspection); err != nil {
		return err
	}
	p.Manifest.Fingerprint = hex.EncodeToString(fingerprint.Sum(nil))
	return nil
}

func (p *Plan) inspectVariant(_ context.Context, variantIndex int) (variantInspection, error) {
	resolved := p.firstScenario
	if variantIndex > 0 {
		var err error
		resolved, err = p.resolveAndNotify(variantIndex, getMin)
		if err != nil {
			return variantInspection{}, err
		}
	}

	if err := p.checkSamples(variantIndex, resolved); err != nil {
		return variantInspection{}, err
	}

	emptySummary, err := json.Marshal(resolved.NewSummary(), jsonOptions)
	if err != nil {
		return variantInspection{}, err
	}
	scenarioYAML, inputDigest, err := encodeScenario(resolved)
	if err != nil {
		return variantInspection{}, err
	}

	// The fingerprint covers a second seed, because on one seed a node count resolves to the same text as the node list that
	// is drawn for it. The second seed is skipped if it gives no valid scenario.
	if onOtherSeed, resolveErr := p.resolveRun(variantIndex, resolved.Seed^1); resolveErr == nil {
		otherYAML, _, err := encodeScenario(onOtherSeed)
		if err != nil {
			return variantInspection{}, err
		}
		scenarioYAML = append(scenarioYAML, otherYAML...)
	}

	fields := RunRecord{Summary: emptySummary}.FlattenSummary()
	return variantInspection{scenarioYAML: scenarioYAML, inputDigest: inputDigest, fields: fields}, nil
}

// encodeScenario returns the text of a resolved scenario and the binary SHA-256 digest of its input files. The digest is ""
// if there are no input files.
func encodeScenario(resolved *scenario.Scenario) (scenarioYAML []byte, inputDigest string, err error) {
	contentByName, err := resolved.EncodeFiles()
	if err != nil {
		return nil, "", err
	}
	scenarioYAML = contentByName[trace.ScenarioFile]
	delete(contentByName, trace.ScenarioFile)
	if len(contentByName) == 0 {
		return scenarioYAML, "", nil
	}

	// The digest covers the newline that a jsontext.Encoder writes after a top-level value. json.MarshalWrite would omit it.
	hash := sha256.New()
	if err := json.MarshalEncode(jsontext.NewEncoder(hash, jsonOptions), contentByName); err != nil {
		return nil, "", err
	}
	return scenarioYAML, string(hash.Sum(nil)), nil
}
