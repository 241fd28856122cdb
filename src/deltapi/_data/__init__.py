"""From what users pass to clean arrays on a clock."""
