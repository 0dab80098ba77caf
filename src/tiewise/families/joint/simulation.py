"""The statistics of a joint model, and draws from it at given coefficients."""

from typing import Any

import numpy as np
import pandas as pd

from tiewise.arrays import Floats
from tiewise.data.matrices import is_numbering
from tiewise.errors import DataError
from tiewise.estimators.joint.regression import DECIDED
from tiewise.io import as_network
from tiewise.model.joint import JointModel
from tiewise.model.model import Coefficients, by_name
from tiewise.results.joint.process import Joint
from tiewise.results.process import Output
from tiewise.sampling.runner import Runner, Seed, seed_sequence
from tiewise.terms.joint.population import Population
from tiewise.terms.reading import FormulaLike


def joint_stats(net: Any, formula: FormulaLike, *data: Any, **named: Any) -> pd.Series:
    """The observed statistics of a joint model. The other arguments are those of :func:`iglm` that give the data.

    >>> school = mesa.with_attributes(girl=mesa.attribute("Sex") == "F")
    >>> joint_stats(school, "attribute_y + edges(mode='local')", x=None, y="girl", neighborhood="Grade").to_dict()
    {'attribute_y': 99.0, "edges(mode='local')": 163.0}
    """
    return JointModel.of(Population.read(as_network(net), *data, **named), formula).summary_stats()


def simulate_iglm(
    net: Any,
    formula: FormulaLike,
    coef: Coefficients,
    nsim: int = 1,
    output: Output = "network",
    monitor: FormulaLike | None = None,
    *,
    unit_effects: Any = None,
    interval: int | None = None,
    burnin: int | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool = True,
    **data: Any,
) -> Any:
    """Draw x, y and the ties from a joint model, as networks that hold x and y, or as statistics.

    Chains start from ``net``, and a random attribute that it lacks starts at zero.

    Parameters
    ----------
    unit_effects
        Those of ``degrees``: a value for each unit in node order, or two (out, in) if directed. A frame or series
        is matched by id.
    interval, burnin
        In sweeps, each of which draws every variable once. They adapt by default.
    **data
        The arguments of :func:`iglm` that give the data, from ``x`` to ``offset_nonoverlap``.

    Examples
    --------
    >>> formula = "attribute_x + attribute_y + edges(mode='local') + edges(mode='alocal') + spillover_xy"
    >>> drawn = simulate_iglm(mesa, formula, [-0.5, -0.5, -3, -6, 0.3], neighborhood="Grade", seed=1)
    >>> drawn[0].attribute_names[-2:]
    ['x', 'y']
    """
    net = as_network(net)
    random = [data.get("y", "y"), *([] if data.get("fix_x") else [data.get("x", "x")])]
    absent = [name for name in random[::-1] if isinstance(name, str) and name not in net.attribute_names]
    net = net.with_attributes(**{name: np.zeros(net.n_nodes, int) for name in absent})
    model = JointModel.of(Population.read(net, **data), formula)
    theta, process = by_name(coef, model.names, "coef"), Joint(model, _given_effects(model, unit_effects))
    if not np.isfinite(theta).all():
        raise DataError("coef must be finite. To forbid ties that are not local, use fix_z_alocal=True.")
    with Runner(n_jobs, progress) as runner:
        return process.simulate(theta, nsim, output, monitor, interval, burnin, seed_sequence(seed), runner)


def _given_effects(model: JointModel, given: Any) -> Floats | None:
    if (given is not None) != model.has_degrees:
        raise DataError("unit_effects= and the term `degrees` go together, and need random ties.")
    if given is None:
        return None
    shape = model.net.n_nodes, model.n_sides
    if isinstance(given, pd.Series | pd.DataFrame) and not is_numbering(given.index):
        given = given.iloc[np.argsort(model.net.positions(given.index))]
    effects = np.array(given, float, ndmin=1)
    effects = effects.reshape(len(effects), -1)
    if effects.shape != shape or np.isnan(effects).any():
        raise DataError(f"unit_effects= takes {shape[1]} number(s) for each of the {shape[0]} units.")
    return np.ascontiguousarray(effects.T.clip(-DECIDED, DECIDED / 2))
