"""Sphinx settings for `make site`, whose source folder is the whole repository."""

import shutil
from pathlib import Path

project = html_title = "deltapi"
extensions = ["myst_nb", "sphinx-mathjax-offline"]
root_doc = "README"
include_patterns = ["README.md", "docs/*.md", "data/*/README.md", "notebooks/*/*.ipynb"]
exclude_patterns = [".*"]

html_theme = "furo"
html_show_copyright = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # The committed outputs are the checked ones.

SECTIONS = {
    "Manual": "docs/*",
    "The papers": "notebooks/papers/*",
    "Studies": "notebooks/studies/*",
    "Benchmarks": "notebooks/benchmarks/*",
    "Data": "data/*/README",
}


def add_contents(app, page, source):
    """Give the README a table of contents here, since a forge would show it as raw text."""
    if page == root_doc:
        for caption, pattern in SECTIONS.items():
            if any(Path(name).match(pattern) for name in app.env.found_docs):
                options = f":caption: {caption}\n:glob:\n:hidden:"
                source[0] += f"\n\n```{{toctree}}\n{options}\n\n{pattern}\n```\n"


def add_index(app, error):
    if error is None:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("build-finished", add_index)
