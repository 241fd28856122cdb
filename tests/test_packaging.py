"""The files that say what to install agree with each other."""

import tomllib

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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
