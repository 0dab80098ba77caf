"""Terms whose coefficients are given."""

from dataclasses import replace

from tiewise.data.network import Network
from tiewise.terms.arguments import Levels
from tiewise.terms.base import Term
from tiewise.terms.levels import choose
from tiewise.terms.reading import Inner, as_formula
from tiewise.terms.statistics import Statistics


class offset(Term, keywords=["operator"]):
    """A term whose coefficients are not estimated but given, in ``offset_coef``. ``which`` picks some of them.

    A coefficient of ``-Inf`` forbids the ties that the term counts.

    >>> tw.summary_stats(flomarriage, "offset(edges)").to_dict()
    {'offset(edges)': 20.0}
    """

    term: Inner
    which: Levels = True

    def bind(self, net: Network) -> list[Statistics]:
        blocks = as_formula(self.term).blocks(net)
        names = [name for block in blocks for name in block.parameters]
        given = {names[k] for k in choose(names, self.which, argument="which")}
        return [
            replace(
                block.renamed(lambda name: f"offset({name})" if name in given else name),
                offsets=[name in given for name in block.parameters],
            )
            for block in blocks
        ]
