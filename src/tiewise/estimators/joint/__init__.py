"""Estimators for joint models of attributes and ties."""
