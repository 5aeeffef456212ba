package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// SkipOrFailInCI ends a test because dependency is missing. It skips the test, or fails it if CI=true.
func SkipOrFailInCI(t testing.TB, dependency string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("CI requires %s", dependency)
	}
	t.Skipf("skipped: requires %s", dependency)
}

// RequireSharedFile returns the path of name in ../shared, the directory of external test data beside the repository.
// If the file does not exist, it calls [SkipOrFailInCI].
func RequireSharedFile(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(FindRepositoryRoot(t), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		SkipOrFailInCI(t, "../shared/"+name)
	}
	return path
}

// RequireTool returns the path of the program name. If it is not in PATH, RequireTool calls [SkipOrFailInCI].
func RequireTool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		SkipOrFailInCI(t, "the program "+name)
	}
	return path
}
