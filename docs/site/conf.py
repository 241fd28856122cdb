"""Sphinx settings for `make site`, whose source folder is the whole repository."""

import shutil
from pathlib import Path

project = html_title = "deltapi"
extensions = ["myst_nb", "sphinx-mathjax-offline", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "docs/*.md", "data/*/README.md", "notebooks/*/*.ipynb"]
exclude_patterns = [".*"]

html_theme = "furo"
html_show_copyright = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_default_options["exclude-members"] = "set_score_request"
autodoc_typehints = "none"  # The docstrings give the types in words.
default_role = "literal"
napoleon_custom_sections = [("Attributes", "params_style")]
nb_execution_mode = "off"  # The committed outputs are the checked ones.

MODULES = "deltapi", "deltapi.systems", "deltapi.experiments", "deltapi.compendium"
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


def add_reference(app, page, source):
    """The overview goes on, on the site alone, with every docstring."""
    if page == "docs/api":
        source[0] += "\n## Reference\n"
        for module in MODULES:
            directive = f".. automodule:: {module}"
            source[0] += f"\n### {module}\n\n```{{eval-rst}}\n{directive}\n```\n"


def add_index(app, error):
    if error is None:
        shutil.copyfile(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", add_contents)
    app.connect("source-read", add_reference)
    app.connect("build-finished", add_index)
