"""The files that say what to install agree with each other."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import deltapi
from deltapi.compendium.layout import HOME

PROJECT = tomllib.loads((HOME / "pyproject.toml").read_text("utf-8"))["project"]


def requirements(*extras):
    found = set(map(Requirement, PROJECT["dependencies"]))
    for extra in extras:
        for requirement in map(Requirement, PROJECT["optional-dependencies"][extra]):
            own = requirement.name == "deltapi"
            found |= requirements(*requirement.extras) if own else {requirement}
    return found


def test_environment_yml_is_in_step_with_pyproject():
    environment = yaml.safe_load((HOME / "environment.yml").read_bytes())
    python, *packages, pip, from_pip = environment["dependencies"]
    assert python == PROJECT["requires-python"].replace(">=", "python=")
    assert (pip, from_pip) == ("pip", {"pip": ["-e ."]})
    conda = {Requirement(line.replace("matplotlib-base", "matplotlib")) for line in packages}
    assert conda == requirements("test", "lab")


@pytest.mark.parametrize(
    ("file", "extras"),
    [
        ("constraints.txt", ["test", "lab", "site"]),
        ("constraints-peers.txt", ["test", "lab", "peers"]),
    ],
)
def test_constraints_pin_every_requirement_and_name_no_registry(file, extras):
    pins = [Requirement(line) for line in (HOME / file).read_text("utf-8").splitlines()]
    assert all(pin.url is None and str(pin.specifier).startswith("==") for pin in pins)
    for requirement in requirements(*extras):
        name = canonicalize_name(requirement.name)
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == name]
        assert versions, f"{name} has no pin: run make constraints"
        assert all(version in requirement.specifier for version in versions)


def test_citation_names_this_version():
    assert yaml.safe_load((HOME / "CITATION.cff").read_bytes())["version"] == PROJECT["version"]


LAYERS = [
    "_kernels",
    "_data",
    "_papers",
    "_methods",
    "systems",
    "experiments",
    "compendium",
    "study",
]
PACKAGE = Path(deltapi.__file__).parent


def test_imports_run_up_the_list_of_folders():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    for layer, folder in enumerate(LAYERS):
        for file in (PACKAGE / folder).rglob("*.py"):
            text = file.read_text("utf-8")
            others = re.findall(r"^\s*(?:from|import) deltapi(?:\.| import )(\w+)", text, re.M)
            assert not set(others) & set(LAYERS[layer + 1 :]), file
            assert layer or not re.search(r"^(import|from) (pandas|matplotlib)", text, re.M)


def test_the_files_beside_the_folders_need_none_of_them():
    for file in {*PACKAGE.glob("*.py")} - {PACKAGE / "__init__.py", PACKAGE / "_cli.py"}:
        assert not set(re.findall(r"deltapi\.(\w+)", file.read_text("utf-8"))) & set(LAYERS), file


def test_an_init_file_only_exports():
    for file in PACKAGE.glob("*/**/__init__.py"):
        assert not re.search(r"^(def|class) ", file.read_text("utf-8"), re.M), file


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_examples_run(page, monkeypatch):
    monkeypatch.chdir(HOME)
    blocks = re.findall(r"```python\n(.*?)```", (HOME / page).read_text("utf-8"), re.DOTALL)
    names = {}
    exec("\n".join(blocks), names)
    if page == "README.md":
        assert names["inputs"] == ["x[t-1]", "x[t-2]"]
        assert names["floor"].summary() in " ".join((HOME / page).read_text("utf-8").split())
    else:
        assert names["ensemble"].shape == (len(names["mean"]), 200)
