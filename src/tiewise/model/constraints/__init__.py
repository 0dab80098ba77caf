"""Constraints narrow the networks that a model ranges over. They are written like a formula."""

from tiewise.model.constraints import degree_based, freezing  # noqa: F401 (they register)
from tiewise.model.constraints.base import CONSTRAINTS, constrained, departures

__all__ = ["CONSTRAINTS", "constrained", "departures"]
