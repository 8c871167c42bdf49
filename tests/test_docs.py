"""The examples in the docs run, and their links lead somewhere."""

import doctest
import importlib
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import effortkit as ek
from effortkit.cli._group import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(name):
    return re.findall(r"^```python\n(.*?)^```", PAGES[name].read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in examples(name):
        exec(compile(example, name, "exec"), namespace)
    plt.close("all")


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    prose = re.sub(r"```.*?```", "", PAGES[name].read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", prose):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_lists_every_command_and_public_name():
    text = PAGES["reference.md"].read_text("utf-8")
    subjects = ek.models, ek.uncertainty, ek.validation, ek.studies, ek.fuzzy, ek.normalize
    names = {*COMMANDS, *ek.__all__, *(name for subject in subjects for name in subject.__all__)}
    assert sorted(name for name in names if not re.search(rf"[`. ]{name}\b", text)) == []


def test_docstring_examples():
    package = Path(ek.__file__).parent
    failed = attempted = 0
    for path in sorted(package.rglob("*.py")):
        if ">>>" in path.read_text("utf-8"):
            name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
            outcome = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
            failed, attempted = failed + outcome.failed, attempted + outcome.attempted
    assert (failed, attempted > 50) == (0, True)
