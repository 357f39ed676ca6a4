from contextlib import suppress
from typing import Any

import click

from locsem._errors import InputError, some
from locsem.cli._learning import work_flags
from locsem.cli._terminal import print_notes, progress_bar

# Written out, so that --help works without the extras.
METHODS = (
    "prior",
    "dependent",
    "correspondence",
    "asvm",
    "misvm",
    "emdd",
    "spwdd",
    "joint",
    "pixels",
    "yang-asvm",
    "yang-misvm",
)
VARIANTS = ("hard", "soft", "hard-prior", "soft-prior")


def _one_of(*choices: str) -> click.Choice[str]:
    return click.Choice(choices, case_sensitive=False)


@click.command()
@click.argument("photos")
@click.option("--keywords", metavar="FILE", required=True, help="Each photo's name, then its words.")
@click.option("--out", metavar="MODEL", required=True, help="The file to write.")
@click.option("--method", type=_one_of(*METHODS), help="[default: pixels with the extra deep, else joint]")
@click.option("--variant", type=_one_of(*VARIANTS), help="For asvm, misvm and emdd.  [default: soft]")
@click.option(
    "--features",
    type=_one_of("paper", "yang", "dinov2"),
    help="dinov2 is far more accurate, and needs the extra deep.  [default: paper for most --methods]",
)
@click.option(
    "--regions",
    type=_one_of("ncut", "superpixels", "grid"),
    help="Not for pixels.  [default: superpixels for joint on dinov2, else ncut]",
)
@click.option("--maps", metavar="FOLDER", help="Your own regions: a map of ids for each photo.")
@click.option("--backbone", metavar="NAME|FOLDER", help="A DINOv2 model.  [default: facebook/dinov2-small]")
@click.option(
    "--fast", is_flag=True, help="For large collections: several times as fast, a little less exact."
)
@click.option(
    "--classes", metavar="TABLE", help="A keyword that names one of its classes takes that meaning."
)
@click.option("--min-count", metavar="N", default=2, show_default=True, help="Drop words in fewer photos.")
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="An option of the method.")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
@work_flags
def command(
    photos: str, keywords: str, out: str, variant: str | None, settings: tuple[str, ...], **flags: Any
) -> None:
    """Learn to label regions from a folder of PHOTOS and their keywords.

    A run that was stopped carries on when it is started again.
    """
    from locsem.labelers import check_model_output, train

    check_model_output(out, [photos, keywords, flags["classes"], flags["maps"]])
    options = dict(map(_option, settings)) | ({"variant": variant} if variant else {})
    model = train(photos, keywords, options=options, progress=progress_bar, **flags)
    model.save(out)
    regions = "" if model.method == "pixels" else f"{model.regions} regions, "
    summary = f"{model.method}, {len(model.vocabulary)} words, {regions}{model.features} features"
    # A stray column or a misspelling shows here, and nowhere else.
    learned = some([f"{word} {count}" for word, count in model.vocabulary.items()], 100)
    notes = [*model.notes, f"Words learned, and their photos: {learned}", f"Wrote {out}: {summary}"]
    print_notes(notes, err=False)


def _option(text: str) -> tuple[str, Any]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"--set is {text!r}; give NAME=VALUE, such as factors=500")
    for parse in (int, float, {"true": True, "false": False, "none": None}.__getitem__):
        with suppress(ValueError, KeyError):
            return name.replace("-", "_"), parse(value.lower())
    return name.replace("-", "_"), value
