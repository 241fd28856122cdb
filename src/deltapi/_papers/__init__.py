"""The two papers, equation by equation."""
