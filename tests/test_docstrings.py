"""Every public name says what it takes and gives, with an example that runs."""

import doctest
import inspect

import pytest
from support import require

import locsem

PACKAGES = ["", ".jobs", ".web", ".formats", ".mil", ".labelers"]
ADAPTERS = {"TorchMetric": "torchmetrics", "MMEngineMetric": "mmengine", "Detectron2Evaluator": "torch"}


def public(package):
    module = require(f"locsem{package}")
    return [found for name in module.__all__ if callable(found := getattr(module, name))]


def members(thing):
    """Itself, and the methods that it has from locsem and that docs/reference.md may list."""
    own = inspect.getmembers(thing, inspect.isroutine) if inspect.isclass(thing) else []
    return [
        thing,
        *(
            f
            for name, f in own
            if name[0] != "_" and (getattr(f, "__module__", "") or "").startswith("locsem")
        ),
    ]


def check(thing):
    text = inspect.getdoc(thing)
    assert ">>>" in text, f"{thing.__name__} has no example"
    if not (inspect.isclass(thing) and issubclass(thing, Exception)) and "Attributes\n" not in text:
        assert [name for name in inspect.signature(thing).parameters if name not in text] == [], thing
    assert inspect.isclass(thing) or "Returns\n" in text, thing
    for member in members(thing):
        example = doctest.DocTestParser().get_doctest(
            inspect.getdoc(member) or "", {"locsem": locsem}, member.__qualname__, None, 0
        )
        assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed, member


@pytest.mark.parametrize("package", PACKAGES)
def test_public_names(package, scratch, monkeypatch):
    monkeypatch.setenv("LOCSEM_CACHE", str(scratch / "cache"))
    for thing in public(package):
        if thing.__name__ == "gather":
            continue
        check(thing)


@pytest.mark.parametrize(("name", "framework"), [*ADAPTERS.items(), ("gather", "torch")])
def test_adapters(name, framework, scratch):
    require(framework)
    check(getattr(require("locsem.jobs"), name))
