"""Fits and tests that several public functions share. They work on prepared tables."""
