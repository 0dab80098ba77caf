"""Frames to text. Nothing here knows about models."""
