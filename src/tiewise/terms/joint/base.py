"""What all terms of a joint model share."""

from dataclasses import replace
from typing import Annotated, ClassVar, NamedTuple

from tiewise.data.network import Network
from tiewise.errors import FormulaError
from tiewise.formula.values import write
from tiewise.terms.arguments import one_of
from tiewise.terms.base import ONE_MODE, Term, Vocabulary
from tiewise.terms.joint.population import Population, X
from tiewise.terms.joint.products import TIES, Product
from tiewise.terms.statistics import Statistics

JOINT_TERMS: Vocabulary = {}
Mode = Annotated[str, one_of("global", "local", "alocal")]
GlobalOrLocal = Annotated[str, one_of("global", "local")]
Local = Annotated[str, one_of("local")]


class Part(NamedTuple):
    """One statistic: as a function of the ties, and as a ``product`` if it is one.

    It is ``simple`` if a tie between units far apart adds to it at most something for each end. ``bare`` is
    the ``block`` for a graph that holds only the ties of its mode.
    """

    block: Statistics
    bare: Statistics
    product: Product | None
    mode: str
    simple: bool


class JointTerm(
    Term, name="_joint", vocabulary=JOINT_TERMS, role="joint term", applies_to=ONE_MODE, keywords=["iglm"]
):
    # Whether the term looks at neighbourhoods themselves, and at no tie outside them.
    within_neighbourhoods: ClassVar[bool] = False

    def statistic(self, population: Population) -> Statistics | Product:
        """On the ties that the mode selects."""
        raise NotImplementedError

    def bind(self, net: Network) -> Statistics:
        raise FormulaError("is a term of joint models. Use tw.iglm or tw.joint_stats.")

    def part(self, population: Population) -> Part:
        with self.blamed(population.net):
            found = self.statistic(population)
            if isinstance(found, Product) and X in found.variables and population.x.column is None:
                raise FormulaError("needs a predictor. Name one with x=.")
        mode = getattr(self, "mode", "global")
        if isinstance(found, Statistics):
            block, product, simple = replace(found, names=[repr(self)]), None, self.within_neighbourhoods
        else:
            block = found.statistics(repr(self), population.values, population.neighbourhoods)
            product, simple, mode = (
                found,
                found.over < TIES or found.is_additive,
                mode if found.over >= TIES else "global",
            )
        seen = block if mode == "global" else block.seen_in(population.views[mode])
        return Part(seen, block, product, mode, simple or mode == "local")

    def __repr__(self) -> str:
        """The term as it was written, which names its coefficient."""
        if self.span:
            return " ".join(self.span.text[self.span.start : self.span.end].split())
        values = {
            name: (getattr(self, field.name), field.default) for name, field in self.arguments().items()
        }
        written = [
            f"{name} = {write(value)}" for name, (value, default) in values.items() if value is not default
        ]
        return f"{self.name}({', '.join(written)})" if written else self.name
