"""Valued ERGMs: exact fits of independent dyads and pairs, and Monte Carlo MLE."""

from ..study import nodes, of_terms

COUNTS = {"sum": 0.2, "nonzero": -2.0, "nodematch('group')": 0.3, "nodematch('side')": 0}

STUDIES = {
    "valued-independent": of_terms(
        "Poisson counts with excess zeros, 40 nodes",
        nodes(40),
        COUNTS,
        response="value",
        reference="Poisson",
        replicates=1000,
    ),
    "valued-continuous": of_terms(
        "Normal values with a free variance, 20 nodes",
        nodes(20),
        {"sum": 0.5, "sum(pow=2)": -0.3, "nodematch('group')": 0.4, "nodematch('side')": 0},
        response="value",
        reference="StdNormal",
        replicates=600,
    ),
    "valued-pairs": of_terms(
        "Binomial ratings with mutual, 25 nodes",
        nodes(25, directed=True),
        COUNTS | {"sum": -0.8, "nonzero": -1.2, "mutual": 0.8},
        response="value",
        reference="Binomial(3)",
        replicates=600,
    ),
    "valued-mle": of_terms(
        "Poisson counts with transitiveweights, 30 nodes",
        nodes(30),
        COUNTS | {"nonzero": -3.0, "transitiveweights": 0.2},
        response="value",
        reference="Poisson",
    ),
}
