"""Terms that hold other terms."""

from tiewise.terms.operators.arithmetic import Exp, Log, Prod, Sum
from tiewise.terms.operators.curves import Parametrise
from tiewise.terms.operators.interactions import crossed, interaction
from tiewise.terms.operators.labels import Label, Passthrough
from tiewise.terms.operators.networks import N
from tiewise.terms.operators.offsets import Offset, offset
from tiewise.terms.operators.pasting import For, I
from tiewise.terms.operators.views import F, NodematchFilter, S, Symmetrize

__all__ = [
    "Exp",
    "F",
    "For",
    "I",
    "Label",
    "Log",
    "N",
    "NodematchFilter",
    "Offset",
    "Parametrise",
    "Passthrough",
    "Prod",
    "S",
    "Sum",
    "Symmetrize",
    "crossed",
    "interaction",
    "offset",
]
