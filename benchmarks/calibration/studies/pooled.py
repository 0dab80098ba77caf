"""Samples of independent networks."""

import tiewise as tw

from ..study import nodes, of_terms

ROOMS = tw.Networks([nodes(size, directed=True) for size in (8, 10, 12, 14, 16, 18)])
TERMS = {"edges": 0.5, "N(~edges, lm=~0 + log(n))": -1.0, "nodematch('side')": 0, "mutual": 1.5}

STUDIES = {"pooled": of_terms("mutual and a size effect, six networks of 8 to 18 nodes", ROOMS, TERMS)}
