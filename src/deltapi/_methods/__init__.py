"""The defaults, which go beyond the papers."""
