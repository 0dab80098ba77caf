"""LOLOGs, by the method of moments and its generalisation."""

from functools import partial

import tiewise as tw

from ..study import nodes, of_terms

STUDIES = {
    "lolog-moments": of_terms(
        "triangles and two-stars, 80 nodes",
        nodes(80),
        {"edges": -3.4, "nodematch('group')": 0.8, "star(2)": -0.05, "triangles": 1.5},
        tw.simulate_lolog,
        tw.lolog,
    ),
    "lolog-gmm": of_terms(
        "preferentialAttachment with two auxiliary statistics, 100 nodes",
        nodes(100),
        {"edges": 0.3, "nodematch('group')": 0.8, "preferentialAttachment": 0.8},
        tw.simulate_lolog,
        partial(tw.lolog, auxiliary="star(2) + gwdegree(0.5)"),
    ),
}
