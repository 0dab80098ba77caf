"""The manual builds, its pages are all listed, and its examples and the README's run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: blocks
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE))
}


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_examples_run(page, tmp_path, monkeypatch):
    """As a script of its own, so that users' terms have source to compile and stay out of other tests."""
    script = tmp_path / "examples.py"
    script.write_text("\n".join(PAGES[page]), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_it_builds_without_warnings(tmp_path, monkeypatch):
    pytest.importorskip("myst_parser")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))
    command = [sys.executable, "-m", "sphinx", "-W", "-q", ROOT / "docs", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_index_and_the_readme_list_every_page():
    pages = {page.stem for page in (ROOT / "docs").glob("*.md")} - {"index"}
    assert pages <= {*(ROOT / "docs" / "index.md").read_text("utf-8").splitlines()}
    assert pages == {*re.findall(r"\(docs/([\w-]+)\.md", (ROOT / "README.md").read_text("utf-8"))}
