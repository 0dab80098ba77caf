"""Frames to text, markup and figures. Nothing here knows about models."""
