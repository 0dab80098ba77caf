"""Operators that count their terms in a second network: some of the ties, some of the nodes, or no directions."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Annotated, Any

import numpy as np

from tiewise.arrays import Flags, Ints
from tiewise.data.network import Network
from tiewise.engine.graph import has_tie, is_directed
from tiewise.engine.jit import Combiner, Graph, Kernel, Numbers, int64
from tiewise.errors import FormulaError, listing
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Name, Node
from tiewise.formula.values import evaluate
from tiewise.terms.arguments import Attribute, one_of
from tiewise.terms.attributes import ALL_NODES, categories, mode_nodes, number
from tiewise.terms.base import DIRECTED
from tiewise.terms.homophily import of_matches
from tiewise.terms.levels import choose
from tiewise.terms.reading import Inner, _Operator, right_side
from tiewise.terms.statistics import Change, Derived, Statistics, View, combined, names_of


def counted_in(view: View, blocks: Sequence[Statistics], prefix: str) -> list[Statistics]:
    """Blocks as a view shows them, named ``prefix~name``."""
    return [block.seen_in(view).renamed(lambda name: f"{prefix}~{name}") for block in blocks]


def filtered(net: Network, rule: Statistics) -> View:
    """The ties to which a dyad-independent statistic gives a value other than zero."""
    return View(rule, net.n_nodes, net.directed, net.bipartite)


# Whether a sum passes if it is below, at or above the threshold.
_COMPARISONS = {
    "<": (1, 0, 0),
    "<=": (1, 1, 0),
    "==": (0, 1, 0),
    "!=": (1, 0, 1),
    ">=": (0, 1, 1),
    ">": (0, 0, 1),
}


@Combiner
def _passes(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    total = inputs[0] + inputs[1] if data[0] > 1 else inputs[0]
    out[0] = data[2] if total < data[1] else data[3] if total == data[1] else data[4]


def compared(blocks: Sequence[Statistics], comparison: str, threshold: float) -> Statistics:
    data = np.array([len(blocks), threshold, *_COMPARISONS[comparison]], float)
    return combined(["filter"], Derived(_passes, data, tuple(blocks)), blocks)


class F(_Operator, keywords=["filter"]):
    """Terms counted among the ties that pass a filter, as if there were no other ties.

    The filter is one dyad-independent statistic, and keeps the ties that add to it. It may be negated with
    ``!``, compared with a number, or joined to another with ``&`` or ``|``.

    >>> tw.summary_stats(mesa, "F(~edges + triangle, ~nodematch('Race'))").to_dict()
    {'F(nodematch("Race"))~edges': 103.0, 'F(nodematch("Race"))~triangle': 18.0}
    """

    formula: Inner
    filter: Inner

    def bind(self, net: Network) -> list[Statistics]:
        if isinstance(self.filter, Node):
            label, rule = str(right_side(self.filter)), self._rule(right_side(self.filter), net)
        else:
            rule = self._statistic(self.filter, net)
            # A term that holds a matrix or a network is better known by its statistic's name.
            label, text = rule.names[0], repr(self.filter)
            with suppress(FormulaError):
                label = label if len(text) > 100 else str(right_side(parse(text)))
        return counted_in(filtered(net, rule), self.inner(self.formula, net), f"F({label})")

    def _rule(self, tree: Node, net: Network) -> Statistics:
        match tree:
            case Call(name="(", args=(inside,)):
                return self._rule(inside, net)
            case Call(name="!", args=(inside,)):
                return compared([self._rule(inside, net)], "==", 0)
            case Call(name="&" | "|"):
                sides = [compared([self._rule(side, net)], "!=", 0) for side in tree.args]
                return compared(sides, ">=", 2 if tree.name == "&" else 1)
            case Call(args=(inside, other)) if tree.name in _COMPARISONS:
                if not isinstance(threshold := evaluate(other), Real) or np.isnan(float(threshold)):
                    raise other.span.error("a filter compares a term, on the left, with one number.")
                return compared([self._rule(inside, net)], tree.name, float(threshold))
        return self._statistic(tree, net)

    def _statistic(self, formula: Inner, net: Network) -> Statistics:
        blocks = self.inner(formula, net)
        names = names_of(blocks)
        if len(names) > 1:
            raise FormulaError(
                f"the filter must be one statistic, not {len(names)}: {listing(names)}. Pick one with levels=."
            )
        if not blocks[0].independent:
            raise FormulaError(
                f"the filter {names[0]} depends on other ties. Use a dyad-independent term, such as nodematch."
            )
        return blocks[0]


class NodematchFilter(_Operator, keywords=["filter", "homophily"]):
    """Terms counted among the ties whose ends match in an attribute.

    >>> tw.summary_stats(mesa, "NodematchFilter(~triangle, 'Race')").to_dict()
    {'NodematchFilter(Race)~triangle': 18.0}
    """

    formula: Inner
    attrname: Attribute

    def bind(self, net: Network) -> list[Statistics]:
        factor = categories(net, self.attrname)
        label = ",".join(self.attrname) if isinstance(self.attrname, tuple) else factor.label
        view = filtered(net, of_matches(["filter"], factor.codes, by_level=False))
        return counted_in(view, self.inner(self.formula, net), f"NodematchFilter({label})")


@Kernel
def _within(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    n_first, tail, head = data[0], data[1 + i], data[1 + j]
    if not is_directed(graph) and tail > head:
        tail, head = head, tail
    if tail >= 0 and head >= 0 and (n_first == 0 or tail < n_first <= head):
        out[0], out[1], out[2] = 1, tail, head


def _sides(value: Any) -> Call:
    tree = parse(value) if isinstance(value, str) else value
    if not isinstance(tree, Node):
        raise ValueError("must be a formula that picks nodes, such as ~age > 30 or senior ~ !senior")
    return tree if isinstance(tree, Call) and tree.name == "~" else Call(tree.span, "~", (tree,), (None,))


class S(_Operator, keywords=["subgraph"]):
    """Terms counted in the subnetwork of some nodes.

    ``~condition`` picks the nodes. ``first ~ second`` picks two separate sets, and gives the two-mode network
    of the ties from the first to the second. In place of a condition, numbers are positions from 1, and text
    or ``I(...)`` gives node ids.

    >>> tw.summary_stats(mesa, "S(~edges + isolates, ~Grade == 7)").to_dict()
    {'S(Grade==7)~edges': 75.0, 'S(Grade==7)~isolates': 13.0}
    """

    formula: Inner
    attrs: Annotated[str | Node, _sides]

    def counted(self, view: View, part: Network, prefix: str) -> list[Statistics]:
        return counted_in(view, self.inner(self.formula, part), prefix)

    def bind(self, net: Network) -> list[Statistics]:
        sides = _sides(self.attrs).args
        modes = [ALL_NODES] * 2 if net.bipartite is None else [mode_nodes(net, 1), mode_nodes(net, 2)]
        tails, heads = _picked(net, sides[0], modes[0]), _picked(net, sides[-1], modes[1])
        if np.array_equal(tails, heads):
            nodes, part = tails, net.subnetwork(net.ids[tails])
        elif len(both := np.intersect1d(tails, heads)):
            raise FormulaError(
                f"the two sets of nodes must be the same or separate, but both hold {listing(net.ids[both])}."
            )
        else:
            nodes, part = np.r_[tails, heads], _between(net, tails, heads)
        places = _places(net, nodes)
        rule = Statistics(
            ["inside", "tail", "head"],
            Change(_within, np.r_[float(part.bipartite or 0), places]),
            independent=True,
            keys=(np.digitize(places, [0, part.bipartite or 0]),),
        )
        view = View(rule, part.n_nodes, part.directed, part.bipartite, places)
        return self.counted(view, part, f"S({','.join(map(str, sides))})")


def _picked(net: Network, tree: Node, among: slice) -> Ints:
    """The positions of the nodes that an expression picks, in order."""
    positions = np.arange(net.n_nodes)
    if any(isinstance(node, Name) for node in tree.walk()):
        values = number(net, tree, among)[1]
        if not np.isin(values, (0, 1)).all():
            raise FormulaError(f"{tree} must be TRUE or FALSE for each node. Compare it, as in ~{tree} > 0.")
        picked = positions[values == 1]
    elif np.asarray(given := evaluate(tree)).dtype == bool:
        picked = positions[among][choose([*map(str, net.ids[among])], given, argument="attrs")]
    else:
        picked = np.intersect1d(choose([*map(str, net.ids)], given, argument="attrs"), positions[among])
    if not len(picked):
        mode = "" if among == ALL_NODES else f" of the {'first' if among.start is None else 'second'} mode"
        raise FormulaError(f"{tree} picks no nodes{mode}.")
    return picked


def _places(net: Network, nodes: Ints) -> Ints:
    places = np.full(net.n_nodes, -1, np.int32)
    places[nodes] = range(len(nodes))
    return places


def _between(net: Network, tails: Ints, heads: Ints) -> Network:
    """The two-mode network of the ties from some nodes to others."""
    nodes = np.r_[tails, heads]
    ends = _places(net, nodes)[net.ties]
    ends = ends if net.directed else np.sort(ends)
    crossing: Flags = (ends[:, 0] >= 0) & (ends[:, 0] < len(tails)) & (ends[:, 1] >= len(tails))
    cells = np.ix_(tails, heads - (net.bipartite or 0))
    covariates = {name: matrix[cells] for name, matrix in net.covariates.items()}
    part = Network(
        ids=net.ids[nodes], ties=ends[:0], directed=False, bipartite=len(tails), covariates=covariates
    )
    return part.with_ties(ends[crossing]).with_attributes(net.nodes.iloc[nodes])


@Kernel
def _reverse_is(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = has_tie(graph, j, i) == int64(data[0])


@Kernel
def _ascending_is(graph: Graph, i: int, j: int, tied: int, data: Numbers, out: Numbers) -> None:
    out[0] = (i < j) == (data[0] > 0)


class Symmetrize(
    _Operator, applies_to=DIRECTED, instead="its terms directly", takes_loops=False, keywords=["undirected"]
):
    """Terms of undirected networks, counted in a directed network once its directions are dropped.

    A pair is tied if either direction is (``'weak'``), if both are (``'strong'``), or if the tie from the
    earlier node (``'upper'``) or from the later one (``'lower'``) is. Dyadic covariates are read from the
    earlier node to the later.

    >>> tw.summary_stats(samplike, "Symmetrize(~edges, 'strong')").to_dict()
    {'Symmetrize(strong)~edges': 28.0}
    """

    formula: Inner
    rule: Annotated[str, one_of("weak", "strong", "upper", "lower", "max", "min")] = "weak"

    def bind(self, net: Network) -> list[Statistics]:
        rule = {"max": "weak", "min": "strong"}.get(self.rule, self.rule)
        view, undirected = self.viewed(net, rule)
        return counted_in(view, self.inner(self.formula, undirected), f"Symmetrize({rule})")

    @staticmethod
    def viewed(net: Network, rule: str) -> tuple[View, Network]:
        one_way = rule in ("upper", "lower")
        if one_way:
            ties = np.sort(net.ties[(net.ties[:, 0] < net.ties[:, 1]) == (rule == "upper")])
        else:
            ties, counts = np.unique(np.sort(net.ties), axis=0, return_counts=True)
            ties = ties[counts > (rule == "strong")]
        source = Change(
            _ascending_is if one_way else _reverse_is, np.array([rule in ("upper", "strong")], float)
        )
        view = View(Statistics([rule], source, independent=one_way), net.n_nodes, directed=False)
        return view, replace(net, directed=False).with_ties(ties)
