"""Several networks as the data of one model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from tiewise.data.frames import as_frame
from tiewise.data.graphs import is_graph
from tiewise.data.network import Network
from tiewise.data.pool import Pool
from tiewise.data.samples import NetworkSample
from tiewise.data.series import Hindsight, Series, UnknownPast
from tiewise.errors import DataError, listing
from tiewise.io import as_network
from tiewise.results.fit import Fit
from tiewise.results.pooled.fit import PanelFit, PooledFit
from tiewise.results.pooled.process import Pooled, Temporal
from tiewise.terms.reading import FormulaLike, as_formula
from tiewise.terms.temporal import temporal_terms


def Networks(networks: Sequence[Any] | Mapping[Any, Any], attributes: Any = None) -> NetworkSample:
    """A sample of independent networks, for :func:`ergm`, :func:`simulate` and :func:`summary_stats`.

    Those also take a plain list or dict. Every term is counted within each network and summed.

    Parameters
    ----------
    networks
        A list, or a dict whose keys name them. They may differ in size.
    attributes
        A frame of the networks' own attributes, for ``N(~terms, lm=~...)``. It has one row a network: matched by
        name if ``networks`` is a dict and the frame is indexed by its keys, and otherwise in order. The graph
        attributes of networkx and igraph count too.

    Examples
    --------
    >>> sample = Networks(tw.datasets.load("samplk"), {"late": [0, 0, 1]})
    >>> tw.ergm(sample, "N(~edges, lm=~late)").coef.round(3).tolist()
    [-1.496, 0.0]
    """
    if not isinstance(networks, Mapping | list | tuple) or not len(networks):
        raise DataError("Give a list or a dict of one or more networks.")
    named = networks if isinstance(networks, Mapping) else dict(enumerate(networks, 1))
    facts = [_graph_attributes(net) for net in named.values()]
    if attributes is not None:
        table = attributes if isinstance(attributes, pd.DataFrame) else as_frame(attributes, "attributes=")
        if isinstance(networks, Mapping) and not isinstance(table.index, pd.RangeIndex):
            if absent := [name for name in named if name not in table.index]:
                raise DataError(f"attributes= has no row for the networks {listing(absent)}.")
            table = table.loc[[*named]]
        if len(table) != len(named):
            raise DataError(f"attributes= has {len(table)} rows for {len(named)} networks.")
        facts = [
            own | row for own, row in zip(facts, table.rename(columns=str).to_dict("records"), strict=True)
        ]
    return NetworkSample.of_networks([*map(as_network, named.values())], [*named], facts)


def _graph_attributes(net: Any) -> dict[str, Any]:
    if not is_graph(net):
        return {}
    given = net.graph if hasattr(net, "graph") else {name: net[name] for name in net.attributes()}
    return {str(name): value for name, value in given.items() if pd.api.types.is_scalar(value)}


def as_series(
    waves: Any,
    formula: FormulaLike | None,
    unknown_past: UnknownPast = "exclude",
    times: Sequence[float] | None = None,
    *,
    lags: Sequence[int] = (),
    suffix: str = "",
) -> Series:
    """The transitions that a formula's lags, and any further ones, leave to model."""
    if not isinstance(waves, list | tuple):
        raise DataError(f"Give the waves as a list of networks in time order, not a {type(waves).__name__}.")
    terms = [] if formula is None else [t for t in temporal_terms(as_formula(formula)) if t.looks_back]
    hindsight = Hindsight(
        tuple(sorted({*lags, *(term.looks_back for term in terms)})),
        tuple(sorted({term.looks_back for term in terms if term.reverses})),
        unknown_past,
    )
    if not waves:
        raise DataError("The list of waves is empty.")
    return Series.of_waves([*map(as_network, waves)], hindsight, times, suffix)


def as_data(source: Any, formula: FormulaLike, response: str | None = None) -> Network:
    """One network, or a pool. A list is a panel if the formula has temporal terms, and otherwise a sample."""
    if response is not None:
        if isinstance(source, Pool | Mapping | list | tuple):
            raise DataError("A valued model takes one network. Fit each of several on its own.")
        return as_network(source, loops=True).with_response(response)
    if isinstance(source, Pool):
        return source
    if not isinstance(source, Mapping | list | tuple) or not any(
        isinstance(net, Network) or is_graph(net)
        for net in (source.values() if isinstance(source, Mapping) else source)
    ):
        return as_network(source, loops=True)
    return as_series(source, formula) if temporal_terms(as_formula(formula)) else Networks(source)


def for_pool(fit: Fit) -> Fit:
    """A fit to a pool gains the methods that suit it. Any other is returned as it is."""
    model = fit.process.model
    if not isinstance(model.net, Pool):
        return fit
    if not isinstance(model.net, Series):
        return PooledFit(**{**vars(fit), "process": Pooled(model)})
    panel = PanelFit(**{**vars(fit), "process": Temporal(model)})
    return replace(panel, estimate=replace(fit.estimate, notes=[*panel.audit().notes(), *fit.estimate.notes]))
