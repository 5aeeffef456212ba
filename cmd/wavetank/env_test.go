package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/wavetank/wavetank/internal/clitest"
	"github.com/wavetank/wavetank/internal/testenv"
)

// newPythonShell returns a shell whose directory has a copy of python/, so that no build output or cache reaches the repository.
func newPythonShell(t *testing.T) *clitest.Shell {
	t.Helper()
	sh := clitest.NewShell(t)
	testenv.RequireNoError(t, os.CopyFS(sh.Directory, os.DirFS(filepath.Join(testenv.FindRepositoryRoot(t), "python"))))
	return sh
}

func TestPythonPackagePassesItsTests(t *testing.T) {
	t.Parallel()
	python := requirePythonModule(t, "numpy")
	newPythonShell(t).RequireSuccess(fmt.Sprintf(`WAVETANK_BIN= PYTHONPATH="$PWD/src:$PYTHONPATH" %s -m unittest discover tests`, python), "OK")
}

func TestPythonPackageInstallsFromWheel(t *testing.T) {
	t.Parallel()
	python := requirePythonModule(t, "numpy, build, setuptools, wheel, pip")
	newPythonShell(t).RequireSuccess(fmt.Sprintf(`
		unset PYTHONPATH WAVETANK_BIN
		%[1]s -m build --wheel --no-isolation
		%[1]s -m venv --system-site-packages --without-pip venv
		venv/bin/python -m pip install --no-index --ignore-installed --no-deps dist/wavetank-*.whl
		rm -r src
		test -f venv/lib/python*/site-packages/wavetank/py.typed
		venv/bin/python -c 'import wavetank; print("shape", wavetank.TrustEnv().reset()[0].shape)'`, python), "shape (15,)")
}

func TestEnvironmentsPageReplaysEpisodeWithEqualDigest(t *testing.T) {
	t.Parallel()
	prelude := `python3() { PYTHONPATH=src command ` + requirePythonModule(t, "numpy") + ` "$@"; }; unset WAVETANK_BIN`
	sh := newPythonShell(t)
	sh.RequireSuccess(buildPageScript(t, "docs/environments.md", prelude), `{"protocol":1,"role":"wave"`, "engine tcp")
	if episode, replay := sh.ReadSummary("episode"), sh.ReadSummary("replay"); episode.Digest != replay.Digest {
		t.Errorf("the replay's digest is %s, expected %s", replay.Digest, episode.Digest)
	}
}

func TestEnvCommandSelectsRoleAndExitCode(t *testing.T) {
	t.Parallel()
	sh := clitest.NewShell(t)
	for scenarioName, role := range map[string]string{"defense": "defense", "flip": "trust", "hopper": "wave"} {
		sh.RequireSuccess("wavetank env "+scenarioName+" </dev/null", `"role":"`+role+`"`)
	}
	sh.RequireRejection("wavetank env wave --role miner </dev/null", "choose from defense, trust, wave")
	sh.RequireRejection("wavetank env wave --count 0 </dev/null", "expected 1 to 1024")
	sh.RequireExitCode(clitest.ExitBadInput, "echo reset | wavetank env wave", `"code":"bad_request"`)
}
