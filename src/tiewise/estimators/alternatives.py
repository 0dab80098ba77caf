"""Models to try instead of a degenerate one, as calls that are ready to run."""

import dataclasses
import json

from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.model.joint import JointModel
from tiewise.model.model import Model
from tiewise.terms.base import Term

_CLOSURE = "gwesp(0.25, fixed=TRUE)"
FOR_POOLS = (
    "A term that rewards each further triangle or star feeds on itself. Add homophily terms, or use a damped one "
    "such as gwesp(0.25, fixed=TRUE) or gwdegree(0.5, fixed=TRUE)."
)
FOR_VALUES = (
    "Use a reference with heavier tails or an upper limit, or terms that grow more slowly: mutual('min'), "
    "transitiveweights('min', 'max', 'min'), transform='sqrt' in nodecovar, or sum(pow=0.5)."
)
FOR_JOINT_MODELS = (
    "Use scaled spillover terms, a smaller decay or mode='local', or condition on more with fix_x= or fix_z=."
)
_DAMPED = {
    **dict.fromkeys(["triangle", "ttriple"], _CLOSURE),
    "ctriple": "gwesp(0.25, fixed=TRUE, type='ITP')",
    **dict.fromkeys(["twopath", "cycle", "threetrail"], "gwdsp(0.25, fixed=TRUE)"),
    **dict.fromkeys(["kstar", "degree1.5"], "gwdegree(0.5, fixed=TRUE)"),
    **dict.fromkeys(["istar", "idegree1.5"], "gwidegree(0.5, fixed=TRUE)"),
    **dict.fromkeys(["ostar", "odegree1.5"], "gwodegree(0.5, fixed=TRUE)"),
    "b1star": "gwb1degree(0.5, fixed=TRUE)",
    "b2star": "gwb2degree(0.5, fixed=TRUE)",
}


def alternatives(model: Model, runaway: str) -> str:
    if isinstance(model, JointModel):
        return FOR_JOINT_MODELS
    if model.space.reference:
        return FOR_VALUES
    terms, net = list(model.formula), model.net
    if isinstance(net, Pool):
        return FOR_POOLS
    written = [*map(repr, terms)]
    damped = list(dict.fromkeys(_damped(term, net, runaway) for term in terms))
    constraints = repr(model.space.constraints)
    options = f", constraints={json.dumps(constraints)}" if constraints else ""
    options += ", offset_coef=offset_coef" * bool(model.offsets.any())
    calls = {
        "each further partner or tie counts for less": _call("ergm", damped, options) * (damped != written),
        "the same terms, held near the data": _call("tapered_ergm", written, options),
        "the same terms, in a network that grows tie by tie": _call("lolog", [_grown(t, net) for t in terms])
        * (not options and not model.shapes.any()),
    }
    lines = [f"    # {why}\n    {call}" for why, call in calls.items() if call]
    opening = (
        "A term that rewards each further triangle or star feeds on itself. Add homophily terms, or try:"
    )
    return "\n".join([opening, *lines])


def _damped(term: Term, net: Network, runaway: str) -> str:
    """The geometrically weighted version of a count, or half the decay of a weighted term that ran away."""
    if getattr(term, "fixed", False) and any(runaway in block.names for block in term.blocks(net)):
        return repr(dataclasses.replace(term, decay=round(term.decay / 2, 2)))  # type: ignore[type-var,attr-defined]
    if net.bipartite is not None and _DAMPED.get(term.name, "").startswith("gwdegree"):
        return f"{_DAMPED['b1star']} + {_DAMPED['b2star']}"
    return _DAMPED.get(term.name, repr(term))


def _grown(term: Term, net: Network) -> str:
    """A growth model has no default orientation of shared partners, so it is spelled out."""
    written = repr(term)
    if net.directed and getattr(term, "type", "") == "OTP" and written.endswith(")"):
        return f"{written[:-1]}, type='OTP')"
    return written


def _call(function: str, terms: list[str], options: str = "") -> str:
    return f"tw.{function}(net, {json.dumps(' + '.join(terms), ensure_ascii=False)}{options})"
