"""The terms of R's lolog. Where its defaults differ from ergm's, ergm's hold."""

from tiewise.terms.lolog import attributes, ordered, ratios, structure  # noqa: F401 (they register)
