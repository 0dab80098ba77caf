"""A formula bound to a network: its parameters, the networks that it ranges over, and its program."""

from tiewise.model import projection, transitions  # noqa: F401 (their operators register)
