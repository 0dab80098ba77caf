"""A Sphinx extension that writes the term reference from the terms' own definitions."""

from collections import defaultdict

from tiewise.families.search import Entry, entries

PAGE = "terms"
MARKER = "<!-- term reference -->"
FIRST_ROLES = ("term", "operator")


def reference() -> str:
    """A section for each role, with an index by keyword and then the definitions."""
    roles = defaultdict(list, {role: [] for role in FIRST_ROLES})
    for entry in entries():
        roles[entry.definition.role].append(entry)
    parts = []
    for role, members in roles.items():
        parts += [f"## {role.capitalize()}s", _index(members), *map(_definition, members)]
    return "\n\n".join(parts)


def _label(entry: Entry) -> str:
    # Labels ignore case, and `offset` is not `Offset`.
    name = "".join(f"-{letter}" if letter.isupper() else letter for letter in entry.names[0])
    return f"{entry.definition.role}-{name}".lower().replace(" ", "-")


def _index(members: list[Entry]) -> str:
    links = defaultdict(list)
    for entry in members:
        for keyword in entry.definition.keywords or ["other"]:
            links[keyword].append(f"[`{entry.names[0]}`](#{_label(entry)})")
    rows = [f"| {keyword} | {', '.join(links[keyword])} |" for keyword in sorted(links)]
    return "\n".join(["| Keyword | Names |", "|---|---|", *rows]) if len(rows) > 1 else ""


def _definition(entry: Entry) -> str:
    facts = f"Networks: {entry.networks}."
    if entry.names[1:]:
        facts += f" Also written {', '.join(f'`{name}`' for name in entry.names[1:])}."
    return "\n\n".join(
        [
            f"({_label(entry)})=\n### {entry.names[0]}",
            f"```r\n{entry.definition.usage()}\n```",
            facts,
            f"```{{eval-rst}}\n{entry.definition.description()}\n```",
        ]
    )


def _fill_in(app, page, source):
    if page == PAGE:
        source[0] = source[0].replace(MARKER, reference())


def setup(app):
    app.connect("source-read", _fill_in)
    # The page's file stays the same when a term changes.
    app.connect("env-get-outdated", lambda *_: [PAGE])
    return {"parallel_read_safe": True}
