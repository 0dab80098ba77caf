import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from tiewise.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command line in a folder of its own, with files given as name_ending=content."""
    monkeypatch.chdir(tmp_path)

    def command(line, **files):
        for name, content in files.items():
            Path(name.replace("_", ".")).write_text(content, "utf-8")
        return Run(main(shlex.split(line)), *capsys.readouterr())

    return command
