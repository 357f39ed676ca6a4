"""The flags that several scoring commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from locsem._errors import InputError
from locsem.formats.links import with_links_read
from locsem.formats.maps import MAX_PIXELS
from locsem.records import CHOICES, PAPER, Settings

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Decorator = Callable[[Any], Any]


def together(*flags: _Decorator) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


def _choice(name: str, text: str) -> _Decorator:
    choices = CHOICES[name]
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(f"--{name.replace('_', '-')}", type=kind, help=f"{text}  [default: {choices[0]}]")


truth_flags = together(
    click.option("--classes", metavar="TABLE", help="The truth's classes: a preset or a file."),
    click.option(
        "--ignore", metavar="ID", type=int, multiple=True, help="A truth id to leave out. May be repeated."
    ),
    click.option("--images", metavar="FILE", help="Take only the images that this split list names."),
    click.option("--id-column", metavar="NAME", help="The column of --classes with the maps' ids."),
    click.option("--wordnet", metavar="VERSION", help="Other versions than 3.0 come from NLTK."),
    click.option(
        "--colours", "--colors", metavar="TABLE|voc", help="The colours of RGB maps, if the table has none."
    ),
    click.option("--binary", is_flag=True, help="Read smooth or JPEG masks: 128 or more is the one class."),
    click.option("--variable", metavar="NAME", help="The array to read from .mat and .npz files."),
    click.option("--masks", metavar="FOLDER", help="The PNG files of panoptic truth."),
    click.option(
        "--uncovered", type=click.Choice(["background", "void"]), help="What pixels without a mask are."
    ),
    click.option(
        "--max-pixels",
        metavar="N",
        type=int,
        default=MAX_PIXELS,
        show_default=True,
        help="Refuse larger maps.",
    ),
    click.option("--jobs", "-j", metavar="N", type=int, help="Threads.  [default: the cores available]"),
)

prediction_flags = together(
    click.option(
        "--predicted-classes",
        metavar="TABLE",
        help="The predictions' classes.  [default: a classes.tsv in their folder, else the truth's]",
    ),
    click.option(
        "--predicted-ignore", metavar="ID", type=int, multiple=True, help="A predicted id that abstains."
    ),
    click.option("--predicted-id-column", metavar="NAME", help="As --id-column, for --predicted-classes."),
    click.option("--predicted-variable", metavar="NAME", help="As --variable, for the predictions alone."),
    click.option("--predicted-masks", metavar="FOLDER", help="The PNG files of panoptic predictions."),
    click.option(
        "--box-format", type=click.Choice(["xywh", "xyxy"]), help="xyxy reads boxes as two corners."
    ),
    click.option(
        "--missing",
        type=click.Choice(["error", "miss", "skip"]),
        default="error",
        show_default=True,
        help="What a truth map with no prediction is.",
    ),
    click.option(
        "--resize", is_flag=True, help="Bring predictions to the truth's size, by nearest neighbour."
    ),
)

option_flags = together(
    click.option(
        "--paper", is_flag=True, help="Use the options of Barnard et al. Other flags override them."
    ),
    _choice("relations", "Which WordNet links lead to ancestors."),
    _choice("regions", "What makes a region."),
    click.option(
        "--min-area", metavar="SHARE", type=float, help="Ignore truth regions under this share of the image."
    ),
    click.option("--max-regions", metavar="N", type=int, help="Only the N largest predicted regions speak."),
    _choice("abstain", "What an abstention costs."),
    _choice("specific", "What a word earns on a truth label above it, as woman on person."),
    _choice("reading", "Whether phrases are read by their head, and words by their likeliest sense."),
    click.option("--taxonomy", metavar="FILE", help="Is-a links of your own, in rows of child,parent."),
    click.option("--aliases", metavar="FILE", help="Texts to read as other labels, in rows of text,label."),
    _choice("weigh", "What counts alike."),
    _choice("combine", "How weights over words are scored."),
    click.option(
        "--strict/--no-strict",
        default=None,
        help="Refuse assumed senses, phrases and labels outside WordNet.",
    ),
    click.option(
        "--trust-ids/--no-trust-ids", default=None, help="Score maps that seem to follow another numbering."
    ),
    click.option("--boundary/--no-boundary", default=None, help="Also count the pixels for Boundary IoU."),
    _choice("miou_over", "Average classes present in either map, or in the truth."),
    click.option(
        "--class-map", metavar="WORD=CLASS", multiple=True, help="For mIoU and PQ. WORD= means no class."
    ),
    click.option(
        "--exclude", metavar="CLASS,...", multiple=True, help="Leave these out of every mean over classes."
    ),
    click.option("--unseen", metavar="CLASS,...", multiple=True, help="The unseen classes, by name or id."),
    click.option(
        "--groups",
        metavar="CONCEPT,...",
        multiple=True,
        help="Also take mIoU over these, as in animal,vehicle.",
    ),
    click.option("--similarity", metavar="FILE", help="Your own matrix for Open mIoU: text, .npy or .mat."),
    click.option(
        "--measures", metavar="NAME,...", multiple=True, help="Only these, as in ap,miou.  [default: all]"
    ),
    click.option(
        "--iou-type",
        type=click.Choice(["segm", "bbox"], case_sensitive=False),
        help="What AP compares.  [default: masks where there are any, else boxes]",
    ),
    click.option(
        "--min-score", metavar="X", type=float, help="Less confident masks count only in AP.  [default: 0.5]"
    ),
    _choice("crowds", "What the truth's crowds are read as."),
    click.option(
        "--max-detections",
        metavar="N",
        type=int,
        help="AP takes the N best.  [default: 100, or 300 for LVIS]",
    ),
    click.option(
        "--fixed-ap/--no-fixed-ap",
        default=None,
        help="AP takes each class's 10,000 best, whatever their images.",
    ),
)


def take_options(flags: dict[str, Any]) -> dict[str, Any]:
    """Remove `option_flags` from `flags`, and give those that were used as the Evaluator takes them."""
    given = {name: value for name in Settings._fields if (value := flags.pop(name, None)) not in (None, ())}
    if "class_map" in given:
        given["class_map"] = _class_map(given["class_map"])
    if "similarity" in given:
        from locsem.formats.maps import read_similarity

        given["similarity"] = read_similarity(given["similarity"])
    return (dict(PAPER) if flags.pop("paper") else {}) | with_links_read(given)


def _class_map(items: tuple[str, ...]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for item in items:
        word, equals, target = (part.strip() for part in item.partition("="))
        if not word or not equals:
            raise InputError(f"--class-map is {item!r}; give WORD=CLASS, such as clouds=sky")
        if found.setdefault(word, target or None) != (target or None):
            raise InputError(f"--class-map gives {word!r} two classes; give it one")
    return found
