"""What compiles when, seen from fresh processes."""

import os
import subprocess
import sys
from pathlib import Path

import tiewise as tw

START = "import tiewise as tw; net = tw.datasets.load('samplike'); "


def run(code, **environment):
    environment = {**os.environ, "PYTHONPATH": str(Path(tw.__file__).parents[1]), **environment}
    done = subprocess.run(
        [sys.executable, "-c", START + code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_only_the_first_process_compiles_and_it_says_so_once(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert run("tw.ergm(net, 'edges')", **cache).stderr.count("compiling") == 1
    formula = (
        "edges + mutual + nodefactor('group') + gwidegree(0.3, fixed=TRUE) + gwdsp(0.1, fixed=TRUE) + ctriple"
    )
    assert "compiling" not in run(f"tw.ergm(net, {formula!r}, seed=1)", **cache).stderr


def test_the_notice_says_so_if_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "below"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    notice = run("from tiewise.model.space import _listed; _listed.address", **nowhere).stderr
    assert "will in every run" in notice
    assert "start at once" not in notice


def test_the_engine_gives_the_same_draws_as_plain_python_which_checks_bounds():
    code = """
for constraints in (None, 'edges', 'degrees', 'idegreedist'):
    sparse = net.with_ties(net.ties[::3])
    options = dict(constraints=constraints, burnin=300, interval=40, seed=1)
    print(tw.simulate(sparse, 'edges + mutual + gwesp(0.5, fixed=TRUE)', [-2, 1, 0.2], 8, 'stats', **options).round(6))
""".replace("\n", "pass\n", 1)
    assert run(code, NUMBA_DISABLE_JIT="1").stdout == run(code).stdout
