"""The automatic scores of the two systems."""

from collections.abc import Sequence
from math import isnan

from locsem._errors import InputError
from locsem._files import StrPath
from locsem.evaluator import Evaluator
from locsem.jobs import Files, Running, make_plan, run_plan
from locsem.records import ImageId, Record, Settings
from locsem.web.judge._labelings import Labelings
from locsem.web.judge._table import Scores


def automatic_scores(
    truth: StrPath,
    systems: Sequence[Labelings],
    names: Sequence[str],
    files: Files,
    settings: Settings,
    jobs: int | None,
) -> dict[str, Scores]:
    """By measure, over those of the photos `names` that have truth: the same ones for both systems."""
    results = []
    for system in systems:
        own = files._replace(predicted_classes=system.classes, missing="skip")
        plan = make_plan(truth, system.folder.path, own, settings)
        name_of = {system.maps[name].path: name for name in names}
        records: dict[ImageId, Record] = {
            name_of[found.path]: record
            for image_id, record in run_plan(plan, Running(jobs)).records().items()
            if (found := plan.found[str(image_id)][1]) and found.path in name_of
        }
        if not records:
            raise InputError(f"{truth}: has truth for none of the photos that both systems label")
        results.append(Evaluator.from_records(plan.setup, records).result())
    a, b = results

    def scores(measure: str) -> Scores:
        both = {
            str(name): (row[measure], b.per_image[name][measure])
            for name, row in a.per_image.items()
            if name in b.per_image and not isnan(row[measure])
        }
        return Scores((getattr(a, measure).score, getattr(b, measure).score), both)

    shares = a.range.share, b.range.share
    return {"frequency": scores("frequency"), "range": scores("range")._replace(share=shares)}
