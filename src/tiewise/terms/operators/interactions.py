"""Products of dyad-independent terms, dyad by dyad."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from tiewise.data.network import Network
from tiewise.engine.jit import Combiner, Numbers, int64
from tiewise.errors import FormulaError, listing
from tiewise.terms.arguments import MOST_STATISTICS
from tiewise.terms.base import Formula
from tiewise.terms.reading import Inner, _Operator, as_formula
from tiewise.terms.statistics import Derived, Statistics, combined, stacked


@Combiner
def _products(inputs: Numbers, data: Numbers, out: Numbers) -> None:
    n_left, n_right = int64(data[0]), int64(data[1])
    for right in range(n_right):
        for left in range(n_left):
            out[right * n_left + left] = inputs[left] * inputs[n_left + right]


def _factor(blocks: Sequence[Statistics]) -> Statistics:
    for block in blocks:
        if not block.independent:
            raise FormulaError(
                f"needs dyad-independent terms, and {listing(block.parameters, 3)} depends on other ties. "
                "To count it among some ties only, use F(~terms, ~filter)."
            )
        if block.curve:
            raise FormulaError("cannot hold Offset or Parametrise. Put that around the whole interaction.")
    return stacked([block.with_offsets(False) for block in blocks])


def _product(first: Sequence[Statistics], second: Sequence[Statistics]) -> Statistics:
    left, right = _factor(first), _factor(second)
    if (count := left.width * right.width) > MOST_STATISTICS:
        raise FormulaError(
            f"has {count:,} statistics; the limit is {MOST_STATISTICS:,}. Select fewer levels."
        )
    return multiplied([f"{a}:{b}" for b in right.names for a in left.names], left, right)


def multiplied(names: Sequence[str], left: Statistics, right: Statistics) -> Statistics:
    """Statistics whose changes are the products of two blocks' changes. The left one's vary fastest."""
    source = Derived(_products, np.array([left.width, right.width], float), (left, right))
    return combined(names, source, [left, right])


class _Binary(_Operator, keywords=["interaction"]):
    symbol: ClassVar[str]
    left: Inner
    right: Inner

    @classmethod
    def usage(cls) -> str:
        return f"left{cls.symbol}right"

    def __repr__(self) -> str:
        def operand(formula: Formula) -> str:
            plain = len(formula.terms) == 1 and not isinstance(formula.terms[0], crossed)
            return repr(formula) if plain else f"({formula})"

        vocabulary = self.found_in or self.vocabulary
        return self.symbol.join(operand(as_formula(side, vocabulary)) for side in (self.left, self.right))


class interaction(_Binary, aliases=[":"]):
    """``a:b``, or ``a @ b`` in Python: each tie counts for the product of what it adds to two terms.

    Both must be dyad-independent. Either may be a sum of terms in brackets.

    >>> tw.summary_stats(mesa, "nodecov('Grade'):nodematch('Race')").to_dict()
    {'nodecov.Grade:nodematch.Race': 1742.0}
    """

    symbol = ":"

    def bind(self, net: Network) -> Statistics:
        return _product(self.inner(self.left, net), self.inner(self.right, net))


class crossed(_Binary, aliases=["*"]):
    """``a*b``: two terms and their interaction, which is short for ``a + b + a:b``.

    >>> tw.summary_stats(mesa, "nodematch('Sex')*absdiff('Grade')").to_dict()
    {'nodematch.Sex': 132.0, 'absdiff.Grade': 79.0, 'nodematch.Sex:absdiff.Grade': 54.0}
    """

    symbol = "*"

    def bind(self, net: Network) -> list[Statistics]:
        left, right = self.inner(self.left, net), self.inner(self.right, net)
        return [*left, *right, _product(left, right)]
