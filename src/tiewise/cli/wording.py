"""The library's messages, reworded to name flags where they name Python's options."""

import ast
import re
import shlex
from dataclasses import fields

from tiewise.cli.attributes import Attributes
from tiewise.cli.fitting import FAMILIES, Fitting
from tiewise.cli.inputs import Inputs

_PHRASES = {
    r"Add one with net\.with_covariates\(\{'(.*)': matrix\}\).*?network\.": r"Add one with --covariate \1=FILE.",
    r"Give it a node table": "Give it a node table with --nodes",
    r"with net\.dropna\(.*?\)\.": "of the node table, and pass --unknown drop.",
    r"^(init|offset_coef|target_stats) (?=has|names|lacks|must)": r"\1= ",
    r"(use|with) tiewise\.read_panel": r"\1 tiewise.read_panel in Python",
    r"give x=None": "leave out --x",
    r"another type_([xy])\.": r"another --type-\1.",
    r"go on with tw\.resume\(\)": "raise --max-iterations",
    r"See (tw\.\w+\(\))": r"See \1 in Python",
    r"directed=False, or bipartite=None": "--undirected, or leave out --bipartite and --two-mode",
}
_SWITCHES = {
    ("directed", False): "--undirected",
    ("bipartite", True): "--two-mode",
}
_TEXT = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_VALUE = rf"{_TEXT}|True|False|-?\d+(?:\.\d+)?|[\[(](?:(?:{_TEXT}),? ?)*[\])]"
_NAMES = "|".join(field.name for flags in (Inputs, Fitting, Attributes) for field in fields(flags))
# Quoted values, and indented lines, which show the formula, are the user's own words.
_OPTION = re.compile(rf"^    .*|(?<!\w)(?:{_TEXT})(?!\w)|(?<![\w.(-])({_NAMES})=({_VALUE})?", re.MULTILINE)


def with_flags(message: str) -> str:
    """
    >>> with_flags("Pass directed=False and node_id='Pupil no', or see skip=.")
    "Pass --undirected and --node-id 'Pupil no', or see --skip."
    """
    for phrase, replacement in _PHRASES.items():
        message = re.sub(phrase, replacement, message)
    for name, family in FAMILIES.items():
        call = rf"^    tw\.{family.__name__}\(net, ({_TEXT}).*"
        message = re.sub(call, rf"    --model {name} --formula \1", message, flags=re.MULTILINE)
    return _OPTION.sub(lambda found: _flag(*found.groups()) if found[1] else found[0], message)


def of_formula(message: str) -> str:
    """The options that a formula's errors name are the terms' own, but for the predictor."""
    return message.replace("Name one with x=.", "Name one with --x.")


def _flag(option: str, written: str | None) -> str:
    flag = option.replace("_", "-")
    if written is None:
        return f"--{flag}"
    value = ast.literal_eval(written)
    if isinstance(value, bool):
        return _SWITCHES.get((option, value), f"--{flag}" if value else f"--no-{flag}")
    words = (
        value if isinstance(value, tuple) else [",".join(value) if isinstance(value, list) else str(value)]
    )
    return f"--{flag} " + " ".join(repr(word) if word in ".," else shlex.quote(word) for word in words)
