"""What only a real process shows: signals, pipes and the terminal's encoding."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import tiewise as tw

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def start(*arguments, stdout=subprocess.PIPE, **variables):
    """Start the command, as a terminal would."""
    script = (
        "import signal, sys, _tiewise_command; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "sys.exit(_tiewise_command.main())"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(tw.__file__).parents[1]), **variables}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.Popen(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment)


@pytest.mark.parametrize("moment", ["numpy", "tiewise.cli.commands"])
def test_ctrl_c_ends_it_without_a_traceback(moment):
    slow = ["faux.magnolia.high", "--formula", "edges + gwesp(0.25, fixed=TRUE)", "--precision", "0.001"]
    with start("fit", *slow, PYTHONPROFILEIMPORTTIME="1") as process:
        assert any(moment in line for line in process.stderr)
        time.sleep(moment != "numpy")
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == -signal.SIGINT


def test_a_closed_pipe_loses_only_the_printing(tmp_path):
    with start("fit", "flomarriage", "--formula", "edges", "--save", tmp_path / "f.tiewise") as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 0
    assert tw.load(tmp_path / "f.tiewise").df == 1


def test_a_terminal_that_lacks_a_letter():
    process = start("stats", "flomarriage", "--formula", "Sum(~edges, 'kanté')", PYTHONIOENCODING="ascii")
    assert process.communicate()[0].split() == ["Sum~kant\\xe9", "20"]
