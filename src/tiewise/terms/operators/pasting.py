"""Operators that write a formula out: from text, or once for each of some values."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.data.network import Network
from tiewise.errors import FormulaError
from tiewise.formula.parser import parse
from tiewise.formula.tree import Call, Constant, Name, Node
from tiewise.formula.values import write
from tiewise.terms.arguments import MOST_STATISTICS, vector
from tiewise.terms.operators.functions import as_function
from tiewise.terms.reading import Inner, _Operator, right_side
from tiewise.terms.statistics import Statistics


class I(_Operator):  # noqa: E742 (R's name)
    """The terms of a formula, or of each of several texts.

    >>> tw.summary_stats(mesa, "I(paste0('degree(', 0:1, ')'))").to_dict()
    {'degree0': 57.0, 'degree1': 51.0}
    """

    formula: Any

    def bind(self, net: Network) -> list[Statistics]:
        return [block for formula in vector(self.formula) for block in self.inner(formula, net)]


class For(_Operator, keywords=["loop"]):
    """A formula repeated with each of some values in place of a name, as in ``For(~degree(d), d=0:2)``.

    With several names, the first changes slowest. The values may come from a function of the network. In
    Python the formula is text and the names are a dict: ``For("~degree(d)", {"d": range(3)})``.

    >>> tw.summary_stats(mesa, "For(~nodematch(a), a=c('Sex', 'Race'))").to_dict()
    {'nodematch.Sex': 132.0, 'nodematch.Race': 103.0}
    """

    formula: Inner
    loops: Mapping[str, Any]

    @classmethod
    def standard_call(cls, call: Call) -> Call:
        pairs = list(zip(call.keywords, call.args, strict=True))
        formulas, named = [arg for key, arg in pairs if not key], {key: arg for key, arg in pairs if key}
        if len(formulas) != 1 or not named:
            raise call.span.error("For takes one formula and named values, as in For(~degree(d), d=0:2).")
        loops = Call(call.span, "list", (*named.values(),), (*named,))
        return replace(call, args=(formulas[0], loops), keywords=(None, None))

    @classmethod
    def usage(cls) -> str:
        return "For(formula, name=values, ...)"

    def bind(self, net: Network) -> list[Statistics]:
        if not isinstance(self.formula, Node) or not isinstance(self.loops, Mapping):
            raise FormulaError('takes text and a dict, as in For("~degree(d)", {"d": range(3)}).')
        tree = right_side(self.formula)
        used = {node.name for node in tree.walk() if isinstance(node, Name)}
        for name in self.loops.keys() - used:
            raise FormulaError(f"its formula never uses {name}. Write that name without quotes.")
        ranges = [_items(as_function(given)(net)) for given in self.loops.values()]
        if (count := math.prod(map(len, ranges))) > MOST_STATISTICS:
            raise FormulaError(f"repeats its formula {count:,} times; the limit is {MOST_STATISTICS:,}.")
        blocks: list[Statistics] = []
        for values in itertools.product(*ranges):
            blocks += self.inner(_substituted(tree, dict(zip(self.loops, values, strict=True))), net)
        return blocks

    def __repr__(self) -> str:
        loops = self.loops.items() if isinstance(self.loops, Mapping) else ()
        return (
            f"For({', '.join([write(self.formula), *(f'{name}={write(given)}' for name, given in loops)])})"
        )


def _items(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else vector(values)


def _substituted(tree: Node, values: Mapping[str, Any]) -> Node:
    if isinstance(tree, Call):
        return replace(tree, args=tuple(_substituted(arg, values) for arg in tree.args))
    if not isinstance(tree, Name) or tree.name not in values:
        return tree
    value = values[tree.name]
    return Constant(tree.span, np.asarray(value).item()) if np.isscalar(value) else parse(write(value))
