"""The vocabulary of joint models of attributes and ties, and the data that it is bound to."""

from tiewise.terms.joint import attributes, structure  # noqa: F401 (they register)
from tiewise.terms.joint.base import JOINT_TERMS

__all__ = ["JOINT_TERMS"]
