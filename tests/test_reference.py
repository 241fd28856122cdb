"""Every public name explains its options or attributes, and has an example that runs."""

import dataclasses
import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest

import deltapi
from deltapi import compendium, experiments, systems

PUBLIC = {
    name: getattr(module, name)
    for module in (deltapi, systems, experiments, compendium)
    for name in module.__all__
    if callable(getattr(module, name))
}
EVERY_NAME = pytest.mark.parametrize("name", PUBLIC)


@EVERY_NAME
def test_every_option_or_attribute_is_explained(name):
    public = PUBLIC[name]
    section = "Attributes" if dataclasses.is_dataclass(public) else "Parameters"
    found = re.search(rf"{section}\n-+\n(.*?)\n\n", inspect.getdoc(public), re.DOTALL)
    entries = re.findall(r"^\**(\w[\w, ]*)", found[1] if found else "", re.MULTILINE)
    explained = re.findall(r"\w+", " ".join(entries))
    assert sorted(explained) == sorted(inspect.signature(public).parameters)


@EVERY_NAME
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"deltapi": deltapi, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_the_estimators_are_listed():
    assert set(deltapi.__all__) <= set(dir(deltapi))
