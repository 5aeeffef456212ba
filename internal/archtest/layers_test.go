package archtest

import (
	"slices"
	"strings"
	"testing"
)

// layers lists the components of the module, from the top layer to the bottom layer. A component is a package with those of
// its subpackages that are not listed themselves. A package may import only its own component and the layers below it.
// The rule does not apply to test files, so no other code can import the test helpers in the top layer.
var layers = [][]string{
	{"cmd", "scripts", "examples/observer", "examples/extend", "orchestrator/runtest", "internal/clitest", "internal/testenv",
		"internal/testprotocol", "examples/agents"},
	{"cli"},
	{"orchestrator/deploy", "examples", "dataset"},
	{"orchestrator/cluster", "experiment"},
	{"engine/memory", "engine/tcp", "engine/wallclock", "report"},
	{"orchestrator", "nodefactory", "engine/p2p"},
	{"scenario"},
	{"expectation", "audit"},
	{"engine", "analysis", "adversary", "trustagent", "defenseagent"},
	{"node"},
	{"protocol"},
	{"miner", "pbft", "netem", "rl"},
	{"chain", "topologies", "trace", "workload", "cpu"},
	{"internal", "config"},
	{"units"},
}

// component is an entry of layers.
type component struct {
	rootPath string
	// layerIndex is 0 for the top layer.
	layerIndex int
}

// findComponent returns the component with the longest root path that contains packagePath.
func findComponent(t *testing.T, packagePath string) component {
	t.Helper()
	var longestMatch component
	for layerIndex, rootPaths := range layers {
		for _, rootPath := range rootPaths {
			if isUnder(packagePath, rootPath) && len(rootPath) > len(longestMatch.rootPath) {
				longestMatch = component{rootPath: rootPath, layerIndex: layerIndex}
			}
		}
	}
	if longestMatch.rootPath == "" {
		t.Fatalf("package %s is in no layer; add it to layers", packagePath)
	}
	return longestMatch
}

// componentImport is an import statement that crosses the boundary of a component.
type componentImport struct {
	filePath string
	importer component
	imported component
}

func listComponentImports(t *testing.T) []componentImport {
	t.Helper()
	var imports []componentImport
	for _, file := range parseSourceFiles(t) {
		importer := findComponent(t, file.packagePath)
		for _, importPath := range file.listImports() {
			packagePath, isInModule := strings.CutPrefix(importPath, modulePrefix)
			if !isInModule {
				continue
			}
			imported := findComponent(t, packagePath)
			if imported != importer {
				imports = append(imports, componentImport{filePath: file.filePath, importer: importer, imported: imported})
			}
		}
	}
	return imports
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	for _, edge := range listComponentImports(t) {
		if edge.imported.layerIndex <= edge.importer.layerIndex {
			t.Errorf("%s imports from %s, which is not in a layer below %s", edge.filePath, edge.imported.rootPath, edge.importer.rootPath)
		}
	}
}

// If a layer imports nothing from the next one, then the table permits imports that no package needs.
func TestEachLayerImportsNextLayer(t *testing.T) {
	imports := listComponentImports(t)
	for layerIndex := range len(layers) - 1 {
		importsNextLayer := slices.ContainsFunc(imports, func(edge componentImport) bool {
			return edge.importer.layerIndex == layerIndex && edge.imported.layerIndex == layerIndex+1
		})
		if !importsNextLayer {
			t.Errorf("layer %q imports nothing from layer %q; merge the two", layers[layerIndex], layers[layerIndex+1])
		}
	}
}
