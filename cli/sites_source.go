package cli

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/wavetank/wavetank/netem"
	"github.com/wavetank/wavetank/topologies"
	"github.com/wavetank/wavetank/trace"
)

// The values of the flag --as of wavetank sites.
const (
	sourceKindGraph    = "graph"
	sourceKindMatrix   = "matrix"
	sourceKindScenario = "scenario"
)

var scenarioExtensions = []string{".yaml", ".yml", ".json"}

// loadSites returns the sites of sourceName, the argument of wavetank sites. Only those of a scenario have nodes.
func (f *sitesFlags) loadSites(ctx context.Context, sourceName string) (netem.SiteAssignment, error) {
	sourceKind := strings.ToLower(f.sourceKind)
	if sourceKind == sourceKindScenario || (sourceKind == "" && isScenarioName(sourceName)) {
		return f.locateScenarioNodes(ctx, sourceName)
	}
	if len(f.listOverrides()) > 0 {
		return netem.SiteAssignment{}, fmt.Errorf("--set and --seed apply to a scenario, and %s is read as a map or a matrix", sourceName)
	}
	sites, err := readSites(sourceName, sourceKind)
	return netem.SiteAssignment{Sites: sites}, err
}

// isScenarioName reports whether sourceName is a bundled example, a run directory or a file with the extension of a scenario.
func isScenarioName(sourceName string) bool {
	_, isExample := findBundledExample(sourceName)
	hasExtension := slices.Contains(scenarioExtensions, strings.ToLower(filepath.Ext(sourceName)))
	return isExample || (hasExtension && !isNodeLinkJSON(sourceName)) || pathExists(filepath.Join(sourceName, trace.ScenarioFile))
}

// isNodeLinkJSON reports whether the file at path is a JSON object with a list of links or edges, which no scenario has.
func isNodeLinkJSON(path string) bool {
	var graph struct {
		Links jsontext.Value `json:"links"`
		Edges jsontext.Value `json:"edges"`
	}
	err := trace.ReadJSON(path, &graph)
	return err == nil && (graph.Links.Kind() == jsontext.KindBeginArray || graph.Edges.Kind() == jsontext.KindBeginArray)
}

func (f *sitesFlags) locateScenarioNodes(ctx context.Context, scenarioName string) (netem.SiteAssignment, error) {
	if storedPath := filepath.Join(scenarioName, trace.ScenarioFile); pathExists(storedPath) {
		scenarioName = storedPath
	}
	source, err := openScenarioSource(ctx, scenarioName)
	if err != nil {
		return netem.SiteAssignment{}, err
	}
	assignment, err := source.LocateNodes(f.listOverrides()...)
	if err == nil && assignment.Sites == nil {
		err = fmt.Errorf("%s has no sites: neither its network.topology nor its network.latency has a map or a file", scenarioName)
	}
	return assignment, err
}

// readSites returns the sites of a bundled map or a file. A file takes precedence over a bundled map of the same name.
func readSites(sourceName, sourceKind string) ([]topologies.Site, error) {
	if !isNonDirectoryFile(sourceName) {
		bundledMap, err := topologies.LoadBundledMap(strings.ToLower(sourceName))
		if err != nil {
			return nil, fmt.Errorf("%s is not a file, a run directory, a bundled example or a bundled map (world, europe or usa)", sourceName)
		}
		return bundledMap.Sites, nil
	}

	switch sourceKind {
	case sourceKindGraph:
		return readGraphSites(sourceName)
	case sourceKindMatrix:
		return readMatrixSites(sourceName)
	case "":
		return readGraphOrMatrixSites(sourceName)
	}
	return nil, fmt.Errorf("--as %q is not known; choose graph, matrix or scenario", sourceKind)
}

// readGraphOrMatrixSites reads a file of either kind. A square table can be valid as both. It is a matrix if that
// reading gives its sites names, and otherwise ambiguous.
func readGraphOrMatrixSites(path string) ([]topologies.Site, error) {
	graphSites, graphErr := readGraphSites(path)
	matrixSites, matrixErr := readMatrixSites(path)
	isGraph, isMatrix := graphErr == nil, matrixErr == nil
	switch {
	case isMatrix && (!isGraph || slices.ContainsFunc(matrixSites, hasLetterInName)):
		return matrixSites, nil
	case isMatrix:
		return nil, fmt.Errorf("%s may be an edge list with %d sites or a matrix with %d; add --as graph or --as matrix",
			path, len(graphSites), len(matrixSites))
	case isGraph:
		return graphSites, nil
	case graphErr.Error() == matrixErr.Error():
		return nil, graphErr
	}
	return nil, errors.Join(fmt.Errorf("as a graph: %w", graphErr), fmt.Errorf("as a matrix: %w", matrixErr))
}

func hasLetterInName(site topologies.Site) bool {
	return strings.ContainsFunc(site.Name, unicode.IsLetter)
}

func readGraphSites(path string) ([]topologies.Site, error) {
	siteMap, err := topologies.ReadMap(path)
	if err != nil {
		return nil, err
	}
	return siteMap.Sites, nil
}

func readMatrixSites(path string) ([]topologies.Site, error) {
	matrix, err := topologies.ReadMatrix(path)
	if err != nil {
		return nil, err
	}
	return matrix.Sites, nil
}
