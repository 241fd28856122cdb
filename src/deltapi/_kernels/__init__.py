"""Compiled loops over clean, contiguous arrays."""
