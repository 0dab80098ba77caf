"""A Sphinx extension that writes the API reference from the public names and their docstrings."""

import inspect
from collections import defaultdict

import tiewise
import tiewise.loading  # which imports every family
from tiewise.display.document import Shown
from tiewise.results.report import Report

PAGE = "api"
MARKER = "<!-- api reference -->"
# A name goes in the first section that holds its module.
SECTIONS = {
    "Errors and warnings": ("errors", "data.messages"),
    "Networks": ("data", "io", "loading", "datasets", "families.pools"),
    "Descriptions": ("descriptions", "families.nulls"),
    "Terms and statistics": (
        "model",
        "families.statistics",
        "families.scripted",
        "families.search",
        "families.checking",
    ),
    "Fitting and simulating": ("families",),
    "Comparing and reporting": ("results",),
}


def descendants(base: type) -> list[type]:
    found = {each for child in base.__subclasses__() for each in (child, *descendants(child))}
    return sorted((each for each in found if each.__name__[0] != "_"), key=lambda each: each.__name__)


def _entry(path: str, member: object, *options: str) -> str:
    kind = "function"
    if isinstance(member, type):
        kind, options = ("exception" if issubclass(member, Exception) else "class"), ("members:", *options)
    lines = [f".. auto{kind}:: {path}", *(f"   :{option}" for option in options)]
    return "```{eval-rst}\n" + "\n".join(lines) + "\n```"


def _classes(classes: list[type], *options: str) -> list[str]:
    return [_entry(f"{each.__module__}.{each.__name__}", each, *options) for each in classes]


def reference() -> str:
    public = {f"tiewise.{name}": getattr(tiewise, name) for name in tiewise.__all__ if name != "Fit"}
    public |= {
        f"tiewise.datasets.{name}": getattr(tiewise.datasets, name) for name in tiewise.datasets.__all__
    }
    entries = defaultdict(list)
    for path, member in public.items():
        if callable(member):
            module = member.__module__.removeprefix("tiewise.")
            section = next(name for name, modules in SECTIONS.items() if module.startswith(modules))
            entries[section].append(_entry(path, member))
    errors, *others = SECTIONS
    sections = {
        **{name: entries[name] for name in others},
        "The fit": [_entry("tiewise.Fit", tiewise.Fit, "inherited-members:", "undoc-members:")],
        "What some families add": _classes(descendants(tiewise.Fit)),
        "Other results": _classes([*descendants(Shown), Report], "undoc-members:", "exclude-members: parts"),
        errors: entries[errors],
    }
    return "\n\n".join(part for name, parts in sections.items() for part in (f"## {name}", *parts))


def _fill_in(app, page, source):
    if page == PAGE:
        source[0] = source[0].replace(MARKER, reference())


def _without_constructor(app, kind, name, member, options, signature, returns):
    """Results and networks come from functions, so their classes' arguments would only mislead."""
    return ("", None) if kind == "class" else None


def _plain_property(app, kind, name, member, options, lines):
    """Napoleon takes whatever stands before a property's first colon for its type."""
    if kind == "property":
        lines[:] = [*(inspect.getdoc(member) or "").splitlines(), ""]


def setup(app):
    app.connect("source-read", _fill_in)
    app.connect("autodoc-process-signature", _without_constructor)
    app.connect("autodoc-process-docstring", _plain_property, priority=900)
    return {"parallel_read_safe": True}
