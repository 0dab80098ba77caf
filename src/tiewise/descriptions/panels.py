"""Panels: the features on which simulated networks are held against an observed one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.network import Network
from tiewise.descriptions.snapshot import MOST_SOURCES, SAMPLED_SOURCES, TRIADS, Snapshot, partner_sources
from tiewise.errors import DataError, FormulaError, listing, suggestion
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Name, Node
from tiewise.model.evaluator import Evaluator
from tiewise.terms.base import Formula, Term, vocabularies
from tiewise.terms.statistics import Statistics, names_of

type Function = Callable[[Network], Any]
type Feature = str | Term | Formula | Function | Mapping[str, Function]
type Features = Feature | Sequence[Feature]

_SPELLINGS = {"esp": "espartners", "dsp": "dspartners", "geodesic": "distance", "triads": "triadcensus"}
_KINDS = {
    "degree": "undirected",
    **dict.fromkeys(["idegree", "odegree", "reciprocity"], "directed"),
    **dict.fromkeys(["b1degree", "b2degree"], "two-mode"),
    **dict.fromkeys(["espartners", "triadcensus", "transitivity"], "one-mode"),
}


@dataclass(frozen=True)
class Panel:
    """Numbers to count in each network.

    Attributes
    ----------
    labels
        One for each number. Without them the panel is a distribution over 0, 1, 2..., of any length.
    unit
        What the numbers count, such as ``"nodes"``. Without it they share no scale, and are drawn standardised.
    axis, phrase
        What the labels are, and how a sentence names some of them, as in ``"nodes of degree {}"``.
    apart
        For a distribution whose place 0 would dwarf the others, that place's label. ``"Inf"`` comes last.
    remedy
        What to tell the user if the model fails this panel.
    """

    title: str
    count: Callable[[Snapshot], Any]
    labels: Sequence[str] | None = None
    unit: str = ""
    axis: str = ""
    phrase: str = "{}"
    apart: str = ""
    note: str = ""
    remedy: str = ""


def of_statistics(title: str, net: Network, blocks: Sequence[Statistics]) -> Panel:
    totals = Evaluator(net, blocks, fold=True).totals
    return Panel(title, lambda seen: totals(seen.counted), names_of(blocks))


def of_function(name: str, function: Function, net: Network) -> Panel:
    """A user's function of a network, which returns a number, a vector, or numbers by name."""
    example = function(net)
    keys = list(example.keys()) if isinstance(example, Mapping | pd.Series) else None

    def count(seen: Snapshot) -> Floats:
        found = function(seen.network)
        try:
            values = np.array(found if keys is None else [found[key] for key in keys], float, ndmin=1)
        except KeyError, TypeError, ValueError:
            values = np.zeros(0)
        if values.shape != (len(labels),) or not np.isfinite(values).all():
            raise DataError(
                f"{name} must return the same {len(labels)} finite number(s) for every network, but for one it "
                f"returned {str(found)[:80]}."
            )
        return values

    numbered = [f"{name}[{k}]" for k in range(np.size(example))] if np.ndim(example) else [name]
    labels = numbered if keys is None else [*map(str, keys)]
    return Panel(name, count, labels)


def degree_counts(net: Network) -> dict[str, tuple[str, Callable[[Snapshot], Any]]]:
    """Each kind of degree that the network has: its name in words, and its distribution."""
    every, first, second = slice(None), slice(net.bipartite), slice(net.bipartite, None)
    kinds = {"degree": ("degree", every, every)}
    if net.bipartite is not None:
        kinds = {
            "b1degree": ("first-mode degree", every, first),
            "b2degree": ("second-mode degree", every, second),
        }
    elif net.directed:
        kinds = {"idegree": ("in-degree", slice(1, 2), every), "odegree": ("out-degree", slice(1), every)}

    def counter(ends: slice, nodes: slice) -> Callable[[Snapshot], Any]:
        return lambda seen: np.bincount(seen.degrees(ends)[nodes])

    return {name: (words, counter(ends, nodes)) for name, (words, ends, nodes) in kinds.items()}


def standard_panels(net: Network) -> dict[str, Panel]:
    """Every panel that suits the network, under the names of R's ``gof``."""
    degrees = degree_counts(net)
    if net.bipartite is not None:
        degrees["degree"] = "degree", lambda seen: np.bincount(seen.degrees())
    panels = {
        name: Panel(words.capitalize(), count, None, "nodes", words.capitalize(), f"nodes of {words} {{}}")
        for name, (words, count) in degrees.items()
    }
    panels["distance"] = Panel(
        "Geodesic distance",
        Snapshot.distances,
        unit="pairs",
        axis="Steps on the shortest path",
        phrase="pairs at distance {}",
        apart="Inf",
        note=_sampled("Distances", SAMPLED_SOURCES) * (net.n_nodes > MOST_SOURCES),
    )
    sources = partner_sources(net)
    panels["dspartners"] = replace(
        _partners("Dyadwise", "pairs", lambda seen: seen.pair_partners(sources)),
        apart="0",
        note=_sampled("The shared partners of pairs", sources) * (sources < net.n_nodes),
    )
    panels["components"] = Panel("Components", _components, ["components", "largest component"])
    if net.bipartite is None:
        panels["espartners"] = _partners("Edgewise", "ties", Snapshot.tie_partners)
        types, axis, phrase = [*"0123"], "Ties in the triad", "triads with {} ties"
        if net.directed:
            types, axis, phrase = [*TRIADS], "Type", "triads of type {}"
        panels["triadcensus"] = Panel("Triad census", Snapshot.triads, types, "triads", axis, phrase)
        panels["transitivity"] = Panel("Transitivity", Snapshot.transitivity, ["transitivity"])
    if net.directed:
        panels["reciprocity"] = Panel("Reciprocity", Snapshot.reciprocity, ["reciprocity"])
    if net.loops:
        panels["loops"] = Panel("Self-loops", Snapshot.n_loops, ["loops"], remedy="Try the term loops.")
    return panels


def _partners(kind: str, unit: str, count: Callable[[Snapshot], Floats]) -> Panel:
    phrase = f"{unit} with {{}} shared partners"
    return Panel(f"{kind} shared partners", count, None, unit, "Shared partners", phrase)


def _sampled(what: str, count: int) -> str:
    return (
        f"{what} are measured from {count:,} random nodes, and scaled to all pairs. The data and every simulation "
        "use the same nodes, so the simulated ranges and the p-values include the sampling error."
    )


def _components(seen: Snapshot) -> list[int]:
    sizes = seen.component_sizes()
    return [len(sizes), int(sizes.max())]


def usual_panels(net: Network) -> list[str]:
    shape = ["espartners", "distance", "triadcensus"] if net.bipartite is None else ["dspartners", "distance"]
    return [*degree_counts(net), *shape, *["loops"] * net.loops]


def choose(
    features: Features,
    known: Mapping[str, Panel],
    of_terms: Callable[[list[Any]], Panel],
    net: Network,
    implied: Sequence[str] = (),
) -> dict[str, Panel]:
    """Read a request. Bare names pick ``known`` panels, and ``- name`` drops one, ``implied`` ones included.
    All other terms make the panel ``"statistics"``."""
    chosen: dict[str, Panel] = {}
    terms, dropped = [], set()
    for wanted, item in _items(features):
        name = _SPELLINGS.get(item.name, item.name) if isinstance(item, Name) else ""
        if isinstance(item, tuple):
            chosen[item[0]] = of_function(item[0], item[1], net)
        elif name in known and wanted:
            chosen[name] = known[name]
        elif name in known:
            dropped.add(name)
        elif name in _KINDS:
            raise item.span.error(
                f"{name} needs a {_KINDS[name]} network. This one has {listing(known, 20)}."
            )
        elif not wanted:
            raise item.span.error(f"Only a panel can be taken away: {listing(known, 20)}.")
        elif (
            name and all(name not in terms for terms in vocabularies()) and (hint := suggestion(name, known))
        ):
            raise item.span.error(f"There is no panel or term {name!r}.{hint}")
        else:
            terms.append(item)
    if terms:
        chosen["statistics"] = of_terms(terms)
    chosen |= {name: known[name] for name in implied}
    if not chosen.keys() - dropped:
        raise FormulaError(f"Nothing is left to compare. Name terms, or panels: {listing(known, 20)}.")
    return {name: panel for name, panel in chosen.items() if name not in dropped}


def _items(features: Any, wanted: bool = True) -> Iterator[tuple[bool, Any]]:
    """Terms, trees and named functions, each with whether it is added or taken away."""
    if isinstance(features, str):
        yield from _items(parse(features))
    elif isinstance(features, Call) and features.name in ("~", "+", "(", "-"):
        *left, right = features.args
        for part in left if features.name != "~" else ():
            yield from _items(part, wanted)
        yield from _items(right, wanted != (features.name == "-"))
    elif isinstance(features, Node | Term | Formula):
        yield wanted, features
    elif isinstance(features, Mapping) and all(map(callable, features.values())):
        yield from ((True, (str(name), function)) for name, function in features.items())
    elif isinstance(features, list | tuple):
        for part in features:
            yield from _items(part)
    elif callable(features):
        yield True, (getattr(features, "__name__", "statistic").replace("<lambda>", "statistic"), features)
    else:
        raise FormulaError(
            f'Give a formula such as "degree + distance + triangle", a function of a network, or a list of '
            f"those, not a {type(features).__name__}."
        )
