"""Figures. Importing these modules loads matplotlib, so callers do it only when they draw."""
