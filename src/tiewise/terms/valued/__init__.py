"""The terms of networks whose ties have values."""

from tiewise.terms.valued import dependence, operators, values

__all__ = ["dependence", "operators", "values"]
