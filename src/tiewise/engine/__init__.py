"""Compiled code. It knows graphs, programs and moves, and nothing of terms or models."""
