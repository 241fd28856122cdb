"""A study of one file: the command, and what its notebook needs beside the public calls."""
