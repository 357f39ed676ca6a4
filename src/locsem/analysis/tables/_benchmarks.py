"""Which runs may share a column, what it is called, and how they were scored."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from locsem._errors import InputError, some
from locsem.analysis._comparable import check_comparable
from locsem.analysis._result import Result
from locsem.lexicon import PRESETS
from locsem.records import Settings, folder_names

# These change no figure.
_UNSTATED = {"name", "strict", "trust_ids", "measures"}


class Entry(NamedTuple):
    result: Result
    model: str | None = None  # as the caller named it
    benchmark: str | None = None
    path: str | None = None


@dataclass
class Benchmark:
    title: str
    first: Result
    runs: dict[str, list[Result]] = field(default_factory=dict)  # by model
    apart: str | None = None  # why it is not an earlier one that looks the same

    @property
    def results(self) -> list[Result]:
        return [result for results in self.runs.values() for result in results]

    def protocol(self, measures: Sequence[str]) -> Iterator[str]:
        """Sentences for the footnote."""
        count = len(self.first.dataset)
        parts = [f"{count:,} image{'s' * (count != 1)}"]
        # The rules of the others are figures of a run, and no protocol.
        for name in (name for name in measures if self.first.measures[name].class_titles):
            existing = [
                (model, result.measures[name])
                for model, results in self.runs.items()
                for result in results
                if not result.measures[name].reason
            ]
            if rules := _by_model([(model, measure.rule()) for model, measure in existing]):
                parts.append(f"{existing[0][1].title} {rules}")
        options = [(model, _options(one)) for model, results in self.runs.items() for one in results]
        yield f"{self.title}: {'; '.join([*parts, _by_model(options)])}."
        if self.apart:
            yield self.apart
        for model, results in self.runs.items():
            if len(results) > 1:
                yield f"There, {model} is the mean of {len(results)} runs, ± their standard deviation."
        yield from self.warnings()

    def warnings(self) -> Iterator[str]:
        for model, results in self.runs.items():
            skipped = [f"images skipped: {one.skipped}" for one in results if one.skipped]
            for warning in dict.fromkeys([*skipped, *(text for one in results for text in one.warnings)]):
                yield f"{model} on {self.title}: {warning.rstrip('.')}."


def arrange(entries: Sequence[Entry], titles: Sequence[str] | None) -> tuple[list[str], list[Benchmark]]:
    """The models and the benchmarks, each in the order in which they first come."""
    benchmarks: list[Benchmark] = []
    places = [_place(entry, benchmarks) for entry in entries]
    if titles is not None:
        if len(titles) != len(benchmarks) or len(set(titles)) != len(titles):
            raise InputError(
                f"the runs are of {len(benchmarks)} benchmarks ({some(one.title for one in benchmarks)}), "
                f"and `benchmarks` has {len(set(titles))} different names; give one for each"
            )
        for benchmark, title in zip(benchmarks, titles, strict=True):
            benchmark.title = title
    _tell_apart(benchmarks)
    models = _models(entries, places)
    for entry, place, model in zip(entries, places, models, strict=True):
        runs = benchmarks[place].runs.setdefault(model, [])
        if runs and entry.model is None:
            raise InputError(
                f"two runs on {benchmarks[place].title} are called {model!r}; give each its own name "
                "(locsem score RUN --name NAME --save NEW)"
            )
        runs.append(entry.result)
    return list(dict.fromkeys(models)), benchmarks


def _difference(a: Result, b: Result) -> str | None:
    try:
        check_comparable(a.dataset, b.dataset, any_measures=True)
    except InputError as error:
        return str(error)
    return None


def _place(entry: Entry, benchmarks: list[Benchmark]) -> int:
    for place, benchmark in enumerate(benchmarks):
        if entry.benchmark in (None, benchmark.title):
            difference = _difference(benchmark.first, entry.result)
            if difference is None:
                return place
            if entry.benchmark is not None:
                raise InputError(
                    f"under {entry.benchmark!r}, the first run is A and {entry.model!r} is B: {difference}"
                )
    title = entry.benchmark or _title(entry.result) or f"benchmark {len(benchmarks) + 1}"
    benchmarks.append(Benchmark(title, entry.result))
    return len(benchmarks) - 1


def _title(result: Result) -> str:
    table = result.dataset.setup.classes
    presets = (name for name, preset in PRESETS.items() if table and table.names == preset.names)
    return next(presets, None) or folder_names(result.dataset.records)[0].removesuffix(".json")


def _tell_apart(benchmarks: list[Benchmark]) -> None:
    titles = [benchmark.title for benchmark in benchmarks]
    for place, benchmark in enumerate(benchmarks):
        if earlier := titles[:place].count(titles[place]):
            benchmark.title += f" ({earlier + 1})"
        images = set(benchmark.first.dataset.image_ids)
        for title, other in zip(titles, benchmarks[:place], strict=False):
            alike = other.first.dataset.setup.classes == benchmark.first.dataset.setup.classes
            looks_same = title == titles[place] or (alike and images & set(other.first.dataset.image_ids))
            if looks_same and (difference := _difference(other.first, benchmark.first)):
                kind = re.split("[:;]", difference.removeprefix("cannot compare runs "))[0]
                benchmark.apart = f"{other.title} and {benchmark.title} are kept apart, as runs {kind}."
                break


def _models(entries: Sequence[Entry], places: Sequence[int]) -> list[str]:
    """Runs with no name take their files' names, else their folders', else their paths."""
    for shorten in (lambda path: Path(path).stem, lambda path: Path(os.path.abspath(path)).parent.name, str):
        models = [
            entry.model or entry.result.name or (shorten(entry.path) if entry.path else f"run {number}")
            for number, entry in enumerate(entries, 1)
        ]
        if max(Counter(zip(models, places, strict=True)).values()) == 1:
            break
    return models


def _by_model(texts: Sequence[tuple[str, str]]) -> str:
    models: dict[str, dict[str, None]] = {}
    for model, text in texts:
        models.setdefault(text, {})[model] = None
    if len(models) < 2:
        return next(iter(models), "")
    return " or ".join(f"{text} ({', '.join(names)})" for text, names in models.items())


def _options(result: Result) -> str:
    defaults = Settings().to_dict()
    changed = (
        f"{name}={_brief(value)}"
        for name, value in result.settings.items()
        if name not in _UNSTATED and value != defaults[name]
    )
    return ", ".join(changed) or "default options"


def _brief(value: Any) -> str:
    if isinstance(value, list):
        is_short = len(value) <= 3 and all(isinstance(item, str | int) for item in value)
        return "+".join(map(str, value)) if is_short else f"({len(value)} given)"
    return "given" if isinstance(value, dict) else str(value)


def made_with(benchmarks: Sequence[Benchmark]) -> str:
    versions = [benchmark.first.versions for benchmark in benchmarks]
    wordnets = " and ".join(dict.fromkeys(one["wordnet"] for one in versions))
    return f"Scored by locsem {versions[0]['locsem']} with WordNet {wordnets}."
