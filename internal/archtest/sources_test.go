package archtest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

// modulePrefix is the prefix of the import path of every package in the module.
const modulePrefix = "github.com/wavetank/wavetank/"

// minSourceFileCount makes the tests fail if the directory walk misses the source, which would let every rule pass.
const minSourceFileCount = 50

// sourceFile is a parsed Go file. Its paths are relative to the module root.
type sourceFile struct {
	filePath    string
	packagePath string
	syntax      *ast.File
}

// listImports returns the import paths of the file.
func (f sourceFile) listImports() []string {
	var importPaths []string
	for _, spec := range f.syntax.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value) // the parser has validated the literal
		importPaths = append(importPaths, importPath)
	}
	return importPaths
}

// parseSourceFiles parses every Go file of the main module, except test files.
func parseSourceFiles(t *testing.T) []sourceFile {
	t.Helper()
	repository := os.DirFS(testenv.FindRepositoryRoot(t))
	var files []sourceFile
	err := fs.WalkDir(repository, ".", func(filePath string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && isNestedModule(repository, filePath) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(filePath, ".go") || strings.HasSuffix(filePath, "_test.go") {
			return nil
		}

		source, err := fs.ReadFile(repository, filePath)
		if err != nil {
			return err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), filePath, source, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		files = append(files, sourceFile{filePath: filePath, packagePath: path.Dir(filePath), syntax: syntax})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if len(files) < minSourceFileCount {
		t.Fatalf("found %d source files, expected at least %d", len(files), minSourceFileCount)
	}
	return files
}

// parseSourceFilesUnder returns the result of parseSourceFiles for the packages rootPaths and their subpackages.
func parseSourceFilesUnder(t *testing.T, rootPaths []string) []sourceFile {
	t.Helper()
	return slices.DeleteFunc(parseSourceFiles(t), func(file sourceFile) bool { return !isUnder(file.packagePath, rootPaths...) })
}

func isNestedModule(repository fs.FS, directory string) bool {
	_, err := fs.Stat(repository, path.Join(directory, "go.mod"))
	return err == nil && directory != "."
}

// isUnder reports whether packagePath is one of rootPaths, or a subpackage of one.
func isUnder(packagePath string, rootPaths ...string) bool {
	return slices.ContainsFunc(rootPaths, func(rootPath string) bool {
		return packagePath == rootPath || strings.HasPrefix(packagePath, rootPath+"/")
	})
}
