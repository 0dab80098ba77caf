"""A formula bound to a network that is taken to have grown."""

from dataclasses import dataclass

from tiewise.arrays import Flags
from tiewise.engine.program import GRAPH
from tiewise.errors import FormulaError, listing
from tiewise.model.layout import Layout
from tiewise.model.model import Model
from tiewise.model.saving import register_model
from tiewise.terms.base import Formula
from tiewise.terms.lolog.ordered import OrderedKernel
from tiewise.terms.lolog.vocabulary import vocabulary, with_fixed_shape
from tiewise.terms.reading import FormulaLike, as_formula
from tiewise.terms.statistics import Statistics


@dataclass(frozen=True, eq=False)
class GrowthModel(Model):
    """It reads lolog's terms beside ergm's, and has no curved ones."""

    def __post_init__(self) -> None:
        if curved := [name for block in self.blocks if block.curve for name in block.parameters]:
            raise FormulaError(
                f"A LOLOG estimates no decays or other shapes, as {listing(curved)} would need. "
                "Give each a value, as in gwesp(0.5)."
            )

    @staticmethod
    def read(formula: FormulaLike) -> Formula:
        return Formula(tuple(map(with_fixed_shape, as_formula(formula, vocabulary()))))

    @property
    def ordered(self) -> Flags:
        """Which statistics depend on the order of growth, and so have no observed value."""
        return self.per_parameter([*map(is_ordered, self.blocks)]).astype(bool)


def is_ordered(block: Statistics) -> bool:
    layout = Layout([block])
    steps = zip(layout.kernels, layout.steps, strict=True)
    graphs = [step[GRAPH] for kernel, step in steps if isinstance(kernel, OrderedKernel)]
    if any(graphs):
        raise FormulaError(
            f"{listing(block.names)} cannot be computed: an order-dependent term must see the whole network."
        )
    return bool(graphs)


register_model("growth model", GrowthModel)
