"""Distributions over the values of single dyads."""
