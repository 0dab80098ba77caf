"""The flags that say which model to fit, and how."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from cyclopts import Group, Parameter

from tiewise.cli.attributes import Attributes
from tiewise.cli.inputs import File, split
from tiewise.data.network import Network
from tiewise.errors import DataError
from tiewise.families.ergm import ergm
from tiewise.families.frailty import frailty_ergm
from tiewise.families.joint.alaam import alaam
from tiewise.families.joint.iglm import iglm
from tiewise.families.local.fitting import local_ergm
from tiewise.families.lolog import lolog
from tiewise.families.tapered import tapered_ergm
from tiewise.results.fit import Fit

# A family joins here. Each field of `Fitting` is passed to its function by name, if the user gave it.
FAMILIES: dict[str, Callable[..., Fit]] = {
    "ergm": ergm,
    "tapered": tapered_ergm,
    "lolog": lolog,
    "local": local_ergm,
    "frailty": frailty_ergm,
    "iglm": iglm,
    "alaam": alaam,
}

MODEL = Group("The model", sort_key=2)
_ESTIMATORS = " ".join(
    f"For {name}: {', '.join(get_args(option.annotation))}."
    for name, family in FAMILIES.items()
    if (option := inspect.signature(family).parameters.get("estimate"))
)
_CONTROL = Parameter(group=Group("Controls (the defaults adapt)", sort_key=4))
_Coefficients = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True, metavar="NUMBERS")]


@Parameter(name="*", group=MODEL)
@dataclass(frozen=True, kw_only=True)
class Fitting:
    """The arguments of the families' functions.

    Parameters
    ----------
    formula
        Terms in the syntax of R's ergm (see: tiewise terms).
    response
        For ties with values: the edge column that holds them.
    reference
        Their reference measure: Poisson, Geometric, Binomial(m), DiscUnif(a, b), Unif(a, b) or StdNormal.
    constraints
        What the networks must keep, as in "bd(maxout=5)".
    obs_constraints
        What was observed, if not every dyad.
    r
        For tapered and alaam: a number, of which smaller is stronger. For tapered, also "estimate".
    tau
        For tapered: the strengths instead of r, in order or by name.
    taper_terms
        For tapered: dependent (the default), all, or some of the formula's terms.
    order
        For lolog: the node attribute by which nodes enter.
    auxiliary
        For lolog: a formula of further statistics to match.
    blocks
        For local: the node column that holds the blocks, or how many to find.
    between
        For local: the formula of the ties between blocks.
    effects
        For frailty, if directed: sender, receiver or by default both.
    offset_coef
        The coefficients of the offset() terms, in order (-Inf,0.5) or by name (edges=-3).
    target_stats
        Statistics to fit to instead of the network's own, in order or by name.
    seed
        Makes a Monte Carlo fit repeatable.
    errors
        The standard errors: godambe, bootstrap or hessian for an MPLE or iglm; untapered,
        information or delta under a taper.
    eval_loglik
        Whether to estimate the log-likelihood, which AIC and BIC need.
    init
        Starting coefficients, in order or by name.
    precision
        The largest Monte Carlo error, as a share of the standard error.
    samplesize
        The least number of draws in each iteration.
    interval
        The proposals between draws.
    nsim
        For iglm and frailty: the simulations behind the standard errors.
    n_refits
        For local: the refits that allow for the blocks having been found.
    max_iterations
        When to give up.
    checkpoint
        A file that keeps the fit's progress, for the same command or tiewise resume to go on from.
    bridges
        The gaps in the log-likelihood's path.
    bridge_samplesize
        The draws at each point of that path.
    n_jobs
        How many cores to use. The default is all.
    progress
        Whether to show progress on standard error.
    """

    formula: str
    model: Annotated[str, Parameter(help=f"The family: {', '.join(FAMILIES)}.")] = "ergm"
    response: str | None = None
    reference: str | None = None
    constraints: str | None = None
    obs_constraints: str | None = None
    estimate: Annotated[str | None, Parameter(help=_ESTIMATORS)] = None
    r: Annotated[float | Literal["estimate"] | None, Parameter(name="--r")] = None
    tau: _Coefficients = None
    taper_terms: str | None = None
    order: str | None = None
    auxiliary: str | None = None
    blocks: Annotated[str | None, Parameter(metavar="COLUMN|NUMBER")] = None
    between: str | None = None
    effects: list[str] | None = None
    offset_coef: _Coefficients = None
    target_stats: _Coefficients = None
    seed: int | None = None
    errors: Annotated[str | None, _CONTROL] = None
    eval_loglik: Annotated[bool | None, _CONTROL, Parameter(negative="--no-eval-loglik")] = None
    init: Annotated[_Coefficients, _CONTROL] = None
    precision: Annotated[float | None, _CONTROL] = None
    samplesize: Annotated[int | None, _CONTROL] = None
    interval: Annotated[int | None, _CONTROL] = None
    nsim: Annotated[int | None, _CONTROL] = None
    n_refits: Annotated[int | None, _CONTROL] = None
    max_iterations: Annotated[int | None, _CONTROL] = None
    checkpoint: Annotated[File, _CONTROL] = None
    bridges: Annotated[int | None, _CONTROL] = None
    bridge_samplesize: Annotated[int | None, _CONTROL] = None
    n_jobs: Annotated[int | None, _CONTROL] = None
    progress: Annotated[bool | None, _CONTROL, Parameter(negative="--no-progress")] = None

    def fitter(self, attributes: Attributes) -> Callable[[Network], Fit]:
        """What fits the model to a network. The flags are checked now, before any file is read."""
        if self.model not in FAMILIES:
            raise DataError(f"--model takes {', '.join(FAMILIES)}, not {self.model!r}.")
        family = FAMILIES[self.model]
        options = {name: value for name, value in vars(self).items() if value is not None and name != "model"}
        known = inspect.signature(family).parameters
        for name in (name for name in [*options, *attributes.given()] if name not in known):
            raise DataError(f"{name}= does not apply to --model {self.model}. Leave it out.")
        for name in options.keys() & {"offset_coef", "target_stats", "init", "tau"}:
            options[name] = _coefficients(name, options[name])
        if self.effects is not None:
            options["effects"] = split(self.effects)
        if self.blocks is not None and self.blocks.isdecimal():
            options["blocks"] = int(self.blocks)
        if "y" not in known:
            return lambda net: family(net, **options)
        attributes.check()
        return lambda net: family(net, **options, **attributes.options(net))


def _coefficients(option: str, given: list[str]) -> list[float] | dict[str, float]:
    parts = [item.rpartition("=") for item in split(given)]
    names = [name.strip() for name, _, _ in parts]
    try:
        values = [float(value) for _, _, value in parts]
    except ValueError:
        values = []
    if not values or (any(names) and not all(names)):
        raise DataError(
            f"{option}= takes numbers, all in order or all as NAME=NUMBER, not {','.join(given)!r}."
        )
    return dict(zip(names, values, strict=True)) if any(names) else values
