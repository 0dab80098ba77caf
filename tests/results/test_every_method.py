"""Every public member of a fit works on every family, or says why it cannot."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import tiewise as tw
from tiewise.display.document import Shown

load = tw.datasets.load
GROUPS = "edges + nodematch('group') * nodematch('cloisterville')"
MUTUAL = f"{GROUPS} + mutual"


def monks():
    net = load("samplike")
    return net.with_attributes(loyal=net.attribute("group") == "Loyal", even=np.arange(18) % 2)


def valued(formula):
    return tw.ergm(load("samplk_total"), formula, response="nom", reference="Binomial(3)", seed=1)


FAMILIES = {
    "independent": lambda: tw.ergm(monks(), GROUPS, seed=1),
    "dependent": lambda: tw.ergm(monks(), MUTUAL, seed=1),
    "pseudo-likelihood": lambda: tw.ergm(monks(), MUTUAL, estimate="MPLE", seed=1),
    "equilibrium": lambda: tw.ergm(monks(), MUTUAL, estimate="EE", seed=1),
    "self-loops": lambda: tw.ergm(monks().with_loops("loyal"), f"{MUTUAL} + loops", seed=1),
    "constrained": lambda: tw.ergm(monks(), "nodematch('group') + mutual", constraints="odegrees", seed=1),
    "valued": lambda: valued("sum + nonzero + nodematch('group') + transitiveweights"),
    "tapered": lambda: tw.tapered_ergm(monks(), f"{GROUPS} + ttriple", seed=1),
    "lolog": lambda: tw.lolog(monks(), MUTUAL, seed=1),
    "btergm": lambda: tw.btergm(load("samplk"), f"{MUTUAL} + memory", R=50, seed=1),
    "tergm": lambda: tw.tergm(load("samplk"), f"Form(~{MUTUAL}) + Persist(~edges)", seed=1),
    "sample": lambda: tw.ergm(load("samplk"), MUTUAL, seed=1),
    "joint": lambda: tw.iglm(
        monks(),
        "attribute_x + attribute_y + edges + spillover_xy + mutual",
        x="even",
        y="loyal",
        nsim=40,
        seed=1,
    ),
    "alaam": lambda: tw.alaam(monks(), "attribute_y + spillover_yy", y="even", seed=1),
    "local": lambda: tw.local_ergm(
        monks(), "edges + mutual + nodematch('even') * nodematch('cloisterville')", blocks="group", seed=1
    ),
    "frailty": lambda: tw.frailty_ergm(monks(), MUTUAL, "receiver", nsim=20, seed=1),
}

# What each family refuses. All else must work.
CONDITIONAL = {"probability", "predict_jointly", "marginal_effects", "moderation"}
REFUSED = {
    "pseudo-likelihood": {"compare"},
    "constrained": CONDITIONAL | {"hope"},
    "valued": {"odds_ratios", "probability", "predict_jointly", "moderation", "hope"},
    "tapered": {"hope"},
    "lolog": CONDITIONAL | {"compare", "hope"},
    "btergm": {"compare", "hope", "null_test", "resamples"},
    "tergm": {"hope", "null_test", "resamples"},
    "sample": {"hope", "null_test"},
    "joint": CONDITIONAL | {"compare", "hope", "unit_effects"},
    "alaam": CONDITIONAL | {"hope", "unit_effects", "spillover"},
    "local": {"hope"},
    "frailty": CONDITIONAL | {"compare", "hope"},
}


@cache
def fitted(family):
    return FAMILIES[family]()


def calls(fit, folder):
    """A call for each public member, and for the functions that take fits."""
    names = [*fit.coef.index]
    product = next((name for name in names if ":" in name), "a:b")
    prefix, factors = product[: product.rfind("~") + 1], product.rpartition("~")[2].split(":")
    arguments = {
        "simulate": {"nsim": 2},
        "diagnostics": {"size": 200, "gof": False},
        "gof": {"nsim": 20},
        "gof_by_network": {"nsim": 20},
        "predict": {"nsim": 50},
        "probability": {"scenarios": {names[1]: [0, 1]}},
        "predict_jointly": {"dyads": [(1, 2), (2, 1)]},
        "moderation": {"term": prefix + factors[0], "by": prefix + factors[1], "interaction": product},
        "report": {"nsim": 20},
        "save": {"path": folder / "fit.tiewise"},
        "forecast": {"nsim": 2},
        "validate": {"later": load("samplk3"), "nsim": 20},
        "interpret": {"i": 1, "j": 2},
        "spillover": {"nsim": 16},
    }

    def use(name):
        member = getattr(fit, name)
        return member(**arguments.get(name, {})) if callable(member) else member

    return {name: lambda name=name: use(name) for name in dir(fit) if not name.startswith("_")} | {
        "table": lambda: tw.table(fit, fit),
        "compare": lambda: tw.compare(fit, fit),
        "hope": lambda: tw.hope(fit, folds=2, seed=1),
        "null_test": lambda: tw.null_test(fit.network, "reciprocity", fit, nsim=20, seed=1),
    }


@pytest.mark.parametrize("family", FAMILIES)
def test_it_works_or_says_why(family, tmp_path):
    fit, refused = fitted(family), {}
    for name, call in calls(fit, tmp_path).items():
        try:
            result = call()
        except tw.TiewiseError as error:
            refused[name] = error
            continue
        if isinstance(result, pd.DataFrame) and name != "tapering":
            assert len(result), name
        if isinstance(result, Shown):
            assert repr(result), name
            assert result._repr_html_(), name
            assert len(result.to_frame()), name
    assert {*refused} == REFUSED.get(family, set()), refused
    assert all(len(str(error).split()) > 8 for error in refused.values()), refused
    assert tw.load(tmp_path / "fit.tiewise").summary() == fit.summary()


@pytest.mark.parametrize("family", FAMILIES)
def test_one_fit_gives_one_simulated_prediction(family):
    first, second = (fitted(family).predict(conditional=False, nsim=20) for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
