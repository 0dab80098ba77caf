"""Draws of attributes and ties together."""
