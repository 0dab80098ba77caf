"""Exact estimates of valued models, and starting points for the others."""
