"""The files that say what to install agree with each other."""

import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import deltapi
from deltapi._compendium.layout import HOME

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
    [("constraints.txt", ["test", "lab", "site"]), ("constraints-peers.txt", ["test", "peers"])],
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


def test_imports_run_one_way():
    """Commands → public functions → shared statistics → input preparation → kernels."""
    layers = {"_kernels": 0, "_inputs": 1, "_statistics": 2, "_extras": 0}
    layers |= dict.fromkeys(["_cli", "_compendium", "compendium", "study"], 4)
    package = Path(deltapi.__file__).parent
    for file in package.rglob("*.py"):
        own = file.relative_to(package).parts[0].removesuffix(".py")
        text = file.read_text("utf-8")
        for other in re.findall(r"^\s*from deltapi(?:\.| import )(\w+)", text, re.MULTILINE):
            assert layers.get(other, 3) <= layers.get(own, 3), f"{file.name} imports {other}"
        assert own != "_kernels" or not re.search(
            r"^(import|from) (pandas|matplotlib)", text, re.MULTILINE
        )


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
