"""Draw networks from a model: chains, their tuning, and the threads that run them."""

from tiewise.sampling import pooled  # noqa: F401 (its classes stand in for the others on pools)
