"""A formula bound to a network: its parameters, the networks that it ranges over, and its program."""

from tiewise.model import projection  # noqa: F401 (its operators register)
