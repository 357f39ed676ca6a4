"""From results to the file of a report."""

import os
from collections.abc import Callable, Sequence, Sized
from dataclasses import asdict
from itertools import zip_longest
from typing import Any, NamedTuple

from locsem._arguments import require
from locsem._errors import InputError
from locsem._files import StrPath, check_output, check_path, write_text
from locsem.analysis import Comparison, Intervals, Result
from locsem.evaluator import Evaluator
from locsem.records import folder_names, source_paths
from locsem.vision import list_photos
from locsem.web.report._classes import class_rows, confusions
from locsem.web.report._experiment import Experiment, method_names, overview
from locsem.web.report._guesses import guess_table
from locsem.web.report._images import gallery, image_rows
from locsem.web.report._maps import MapFinder, Redraw
from locsem.web.report._page import is_report, render
from locsem.web.report._paths import image_folder, without_folders
from locsem.web.report._precision import precision_rows
from locsem.web.report._scores import cards, method, scores
from locsem.web.report._tree import truth_tree
from locsem.web.report._verdicts import VERDICTS


class System(NamedTuple):
    name: str
    result: Result
    intervals: Intervals
    redraw: Redraw | None = None


def write_report(
    result: Result | Evaluator | Comparison | Experiment,
    path: StrPath,
    *,
    photos: StrPath | None = None,
    title: str | None = None,
    names: Sequence[str] | None = None,
) -> None:
    """Write one HTML file that shows a run's scores and what to fix, and works offline.

    Parameters
    ----------
    result : Result, Evaluator, Comparison or Outcome
        One system, two from `locsem.compare`, or an experiment from `run_experiment`.
    path : path
        Ends in .html. No file is replaced but an earlier report.
    photos : path, optional
        The folder of the photos on which overlays are drawn.
    title : str, optional
        By default it is made from the folders' names.
    names : two str, optional
        Those of a comparison's systems.

    Returns
    -------
    None

    Examples
    --------
    >>> import locsem.web
    >>> evaluator = locsem.Evaluator(["sky", "grass"])
    >>> evaluator.add("field", [[0, 1]], [[0, 0]])
    >>> locsem.web.write_report(evaluator, "report.html", title="A field")
    """
    if not isinstance(result, Result | Evaluator | Comparison | Experiment):
        raise InputError(
            f"there is no report on {result!r:.80}; give a Result, an Evaluator, a comparison or an "
            "experiment's outcome, and then the file's path"
        )
    is_pair = isinstance(names, Sized) and not isinstance(names, str) and len(names) == 2
    is_valid = names is None or (is_pair and isinstance(result, Comparison))
    require("names", names, is_valid, "two, and only for a comparison")
    report = Report(path, photos, title)
    if isinstance(result, Comparison):
        report.write_comparison(result, names)
    elif isinstance(result, Experiment):
        report.write_experiment(result)
    else:
        report.write_result(result if isinstance(result, Result) else result.result())


class Report:
    """Made before a job is run, so that a wrong path fails at its start.

    Each way of writing gives the reasons for which overlays or photos were left out.
    """

    # A command puts its flags in place of the arguments that messages name.
    reword: Callable[[str], str] = str

    def __init__(
        self, path: StrPath, photos: StrPath | None, title: str | None = None, inputs: Sequence[object] = ()
    ) -> None:
        check_path("path", path)
        if not os.fspath(path).lower().endswith((".html", ".htm")):
            raise InputError(
                f"{path}: is to be a report, which is a web page; give a name that ends in .html"
            )
        check_output(path, "report", is_report, inputs)
        if photos is not None:
            check_path("photos", photos)
        self.path, self._title, self._paths = path, title, [*inputs, photos]
        self._photos = None if photos is None else list_photos(photos)

    def write_result(
        self, result: Result, intervals: Intervals | None = None, notes: Sequence[str] = ()
    ) -> list[str]:
        truth, predictions = folder_names(result.dataset.records)
        system = System(predictions or "Prediction", result, intervals or result.intervals())
        title = f"{predictions} against {truth}" if truth else "Segmentation scores"
        return self.write([system], title, warnings=result.warnings, notes=[*notes, *result.notes])

    def write_comparison(self, comparison: Comparison, names: Sequence[str] | None = None) -> list[str]:
        results = (comparison.a, comparison.b)
        if names is None:
            names = [folder_names(result.dataset.records)[1] for result in results]
            if not all(names) or names[0] == names[1]:
                names = ["System A", "System B"]
        options = {"draws": comparison.draws, "level": comparison.level, "seed": comparison.seed}
        systems = [
            System(str(name), result, result.intervals(**options))  # type: ignore[arg-type]
            for name, result in zip(names, results, strict=True)
        ]
        title = f"{names[0]} and {names[1]}"
        notes = [f"{name}: {note}" for name, result, *_ in systems for note in result.notes]
        differences = {key: asdict(found) for key, found in comparison.differences.items()}
        return self.write(systems, title, warnings=comparison.warnings, notes=notes, differences=differences)

    def write_experiment(self, experiment: Experiment) -> list[str]:
        outcome = experiment.to_dict()
        systems = [
            System(name, result, result.intervals(), redraw)
            for name, (result, redraw) in zip(method_names(outcome), experiment.samples, strict=True)
        ]
        return self.write(systems, outcome["title"], experiment=overview(outcome), notes=outcome["notes"])

    def write(self, systems: Sequence[System], title: str, **more: Any) -> list[str]:
        """The systems were scored against the same truth. `more` goes to the page as it is."""
        results = [system.result for system in systems]
        finders = [MapFinder(system.result, self._photos, system.redraw) for system in systems]
        classes, confused = class_rows(results), list(map(confusions, results))
        faults = sorted(classes, key=lambda row: -row["share"] * (1 - row["by"][0]["verdicts"][0]))
        rows = [row for rank in zip_longest(faults, *confused) for row in rank if row]
        pictures = gallery(results, finders, rows, is_pair="differences" in more)
        paths = [*self._paths, *(path for each in results for path in source_paths(each.dataset.records))]
        if folder := image_folder(results[0]):
            paths.append(f"{folder}image")

        def worded(messages: Sequence[str]) -> list[str]:
            return [without_folders(self.reword(text), paths) for text in messages]

        content = {
            "title": title if self._title is None else str(self._title),
            "measures": cards(results),
            "verdicts": [verdict._asdict() for verdict in VERDICTS],
            "method": method(results, systems[0].intervals),
            "systems": [
                {
                    "name": name,
                    "scores": scores(result, intervals, self.reword),
                    "verdicts": result.verdicts,
                    "confusions": its_confusions,
                    "guesses": guess_table(result),
                }
                for (name, result, intervals, _), its_confusions in zip(systems, confused, strict=True)
            ],
            "hasMaps": not any(result.dataset.why_no_map for result in results),
            "precision": precision_rows(results),
            "classes": classes,
            "tree": truth_tree(results),
            "images": image_rows(results),
            "gallery": pictures | {"notes": worded(pictures["notes"])},
            **more,
            **{key: worded(more.get(key, ())) for key in ("notes", "warnings")},
        }
        write_text(self.path, render(content))
        return list(pictures["notes"])
