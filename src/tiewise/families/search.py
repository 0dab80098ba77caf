"""Look terms, operators, constraints and reference measures up by word or keyword."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from tiewise.display.text import WIDTH, paragraph
from tiewise.errors import DataError, listing, suggestion
from tiewise.io import as_network
from tiewise.terms.arguments import vector
from tiewise.terms.base import ANY, BIPARTITE, DIRECTED, TERMS, UNDIRECTED, Kind, Term, vocabularies

_KIND_WORDS = {UNDIRECTED: ["undirected"], DIRECTED: ["directed"], BIPARTITE: ["two-mode", "bipartite"]}


@dataclass(frozen=True)
class Entry:
    """A definition, and the names that lead to it."""

    definition: type[Term]
    names: tuple[str, ...]

    @property
    def networks(self) -> str:
        kinds = self.definition.applies_to
        return "any" if kinds == ANY else ", ".join(_KIND_WORDS[kind][0] for kind in kinds)

    @property
    def keywords(self) -> set[str]:
        """Its own, its role, and the kinds of network that it applies to."""
        kinds = [word for kind in self.definition.applies_to for word in _KIND_WORDS[kind]]
        return {word.lower() for word in (*self.definition.keywords, self.definition.role, *kinds)}

    @property
    def text(self) -> str:
        return re.sub(r":\w+:`|`", "", self.definition.description())

    @property
    def summary(self) -> str:
        return " ".join(self.text.split("\n\n")[0].split())

    def distance(self, word: str) -> int | None:
        """How far from the name a word is found, or ``None`` if it is not."""
        names, start = [name.lower() for name in self.names], re.compile(rf"(?<!\w){re.escape(word)}")
        found = [
            word in names,
            any(word in name for name in names),
            any(map(start.search, self.keywords)),
            start.search(self.text.split(">>>")[0].lower()),
        ]
        return next((place for place, hit in enumerate(found) if hit), None)

    def shown(self, in_full: bool) -> str:
        notes = [self.definition.role] * (self.definition.role != "term")
        notes += [self.networks] * (self.networks != "any")
        notes += [f"also {name}" for name in self.names[1:]]
        heading = paragraph(self.definition.usage() + (f"  [{'; '.join(notes)}]" if notes else ""))
        body = self.text if in_full else textwrap.fill(self.summary, WIDTH - 4)
        return f"{heading}\n{textwrap.indent(body, '    ')}".rstrip()


def entries() -> list[Entry]:
    """Every definition once, in alphabetical order."""
    names: dict[type[Term], dict[str, None]] = {}
    for vocabulary in vocabularies():
        for name, definition in vocabulary.items():
            names.setdefault(definition, {definition.name: None})[name] = None
    found = [Entry(definition, (*own,)) for definition, own in names.items()]
    return sorted(found, key=lambda entry: (entry.names[0].lower(), entry.definition.vocabulary is not TERMS))


@dataclass(frozen=True, repr=False)
class Matches:
    """What a search found, best first. A term asked for by name is shown in full."""

    entries: Sequence[Entry]
    query: str

    def __len__(self) -> int:
        return len(self.entries)

    def to_frame(self) -> pd.DataFrame:
        """One row a match: ``name``, ``role``, ``usage``, ``networks``, ``keywords`` and ``summary``."""
        rows = [
            (
                e.names[0],
                e.definition.role,
                e.definition.usage(),
                e.networks,
                ", ".join(e.definition.keywords),
                e.summary,
            )
            for e in self.entries
        ]
        return pd.DataFrame(rows, columns=["name", "role", "usage", "networks", "keywords", "summary"])

    def __repr__(self) -> str:
        if not self.entries:
            known = {word for entry in entries() for word in (*entry.names, *entry.keywords)} - {self.query}
            return f"Nothing matches.{suggestion(self.query, sorted(known))}"
        return "\n\n".join(entry.shown(in_full=self.query in entry.names) for entry in self.entries)


def search_terms(word: str = "", keywords: str | Sequence[str] = (), net: Any = None) -> Matches:
    """Find terms, operators, constraints and reference measures. With no arguments, list them all.

    Parameters
    ----------
    word
        Text to look for in names, keywords and descriptions, in any case. Of several words, all must be found.
    keywords
        Keywords that a match must all have, such as ``"homophily"``, ``"directed"`` or ``"operator"``.
    net
        A network, to keep only what applies to its kind.

    Examples
    --------
    >>> search_terms("two-paths", keywords="curved")
    gwdsp(...
    >>> search_terms("mutual").to_frame().loc[0, ["name", "networks"]].tolist()
    ['mutual', 'directed']
    """
    if not isinstance(word, str):
        raise DataError(f"search_terms looks for text, such as 'triangle', not a {type(word).__name__}.")
    # R's ergm says "triad-related".
    everything, wanted = entries(), {str(word).lower().removesuffix("-related") for word in vector(keywords)}
    known = sorted({keyword for entry in everything for keyword in entry.keywords})
    for keyword in wanted.difference(known):
        raise DataError(
            f"There is no keyword {keyword!r}.{suggestion(keyword, known)} The keywords are {listing(known, 100)}."
        )
    kind = ANY if net is None else Kind.of(as_network(net, loops=True))
    distances: dict[Entry, int] = {}
    for entry in everything:
        own = [entry.distance(part) for part in word.lower().split()]
        if None not in own and wanted <= entry.keywords and kind & entry.definition.applies_to:
            distances[entry] = sum(distance or 0 for distance in own)
    return Matches(sorted(distances, key=distances.__getitem__), word.strip())
