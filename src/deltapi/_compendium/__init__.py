"""Running the notebooks, and checking their results against the committed ones."""
