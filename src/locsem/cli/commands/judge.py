from typing import Any

import click

from locsem._errors import InputError
from locsem._files import check_writable
from locsem.cli._flags import option_flags, take_options, truth_flags
from locsem.cli._serving import need_web, serve, server_options
from locsem.cli._terminal import print_json, print_table, printable
from locsem.jobs import Files
from locsem.records import Settings

USUAL_PORT = 8632

_QUESTIONS = ("generic", "frequency", "range")
_STUDY_FLAGS = ("a_classes", "b_classes", "questions", "pairs", "seed", "follow_links")
_SYSTEMS = {"a": "A", "b": "B", "equal": "neither"}


@click.command()
@click.argument("photos")
@click.argument("a")
@click.argument("b")
@click.option("--a-classes", metavar="TABLE", help="Default: classes.tsv in the folder A, else --classes.")
@click.option("--b-classes", metavar="TABLE", help="Default: classes.tsv in the folder B, else --classes.")
@click.option("--truth", metavar="FOLDER", help="Set the answers against the automatic scores on this truth.")
@click.option(
    "--answers", metavar="FILE", default="judgements.json", show_default=True, help="Where they are kept."
)
@click.option(
    "--question",
    "questions",
    type=click.Choice(_QUESTIONS),
    multiple=True,
    help="Ask only this question. May be repeated.",
)
@click.option("--pairs", type=click.IntRange(1), metavar="N", help="Show a random sample of N photos.")
@click.option("--seed", default=0, show_default=True, help="Decides the sample, the order and the sides.")
@click.option("--table", "table_only", is_flag=True, help="Print the table of the answers so far, and stop.")
@click.option("--json", "as_json", is_flag=True, help="As --table, in JSON.")
@server_options
@truth_flags
@click.option("--resize", is_flag=True, help="Score predictions at the truth's size.")
@option_flags
def command(photos: str, a: str, b: str, table_only: bool, as_json: bool, **flags: Any) -> None:
    """Let people compare two labelings of the same photos, blind, in a browser.

    A and B are folders of predictions, as for `locsem score`. The table of the answers is printed at Ctrl-C.
    The options from --classes on are those of `locsem score`.
    """
    need_web("judge")
    from locsem.web.judge import Study, judge_app

    truth, answers = flags.pop("truth"), flags.pop("answers")
    settings, jobs = Settings().changed(take_options(flags)), flags.pop("jobs")
    files = Files(**{name: flags.pop(name) for name in Files._fields if name in flags})
    study = Study(photos, a, b, files, answers=answers, **{name: flags.pop(name) for name in _STUDY_FLAGS})
    if truth is not None:
        study.score(truth, settings, jobs)
    if table_only or as_json:
        if not study.answers.path.exists():
            raise InputError(f"{answers}: there is no such file of answers; name it with --answers")
    else:
        check_writable(answers)
        click.echo(
            f"Photos that both label: {len(study.common)} of {len(study.photos.names)}. "
            f"Pairs for each rater: {len(study.names)}. Answers are kept in {printable(answers)}",
            err=True,
        )
        serve(judge_app(study), USUAL_PORT, **flags)
    (print_json if as_json else _print)(study.table())


def _print(table: dict[str, Any]) -> None:
    asked = {question: cell for question, cell in table["questions"].items() if cell}
    if not asked:
        click.echo("There are no answers yet.")
        return
    for system, folder in table["systems"].items():
        click.echo(f"{_SYSTEMS[system]}: {printable(folder)}")
    scored = any(cell["automatic"] for cell in asked.values())
    click.echo(f"\nPreferred, A / B; the rest are equal.{' In brackets, the automatic scores.' * scored}")
    rows = [["all raters", *(_shares(cell) + _scores(question, cell) for question, cell in asked.items())]]
    rows += [
        [rater["name"], *(_shares(rater["questions"][question]) for question in asked)]
        for rater in table["raters"]
    ]
    print_table(["rater", *asked], rows, left=1 + len(asked))
    click.echo()
    header = ["question", "answers", "raters prefer", *["score prefers", "agree", "pair by pair"] * scored]
    rows = [
        [question, cell["answers"], _SYSTEMS[cell["preferred"]], *_agreement(cell)]
        for question, cell in asked.items()
    ]
    print_table(header, rows)
    if not scored:
        click.echo("\nAdd --truth FOLDER to set these against the automatic scores.")


def _shares(cell: dict[str, Any] | None) -> str:
    return "no answers" if cell is None else f"{cell['a']:.0%} / {cell['b']:.0%}"


def _scores(question: str, cell: dict[str, Any]) -> str:
    automatic = cell["automatic"]
    if not automatic or question == "generic":
        return ""
    leading = automatic.get("share", automatic)
    return f" ({leading['a']:#.3g} / {leading['b']:#.3g})"


def _agreement(cell: dict[str, Any]) -> list[str]:
    automatic = cell["automatic"]
    if automatic is None:
        return []
    agrees = {True: "yes", False: "no", None: "tie"}[automatic["agrees"]]
    return [_SYSTEMS[automatic["preferred"]], agrees, f"{automatic['alike']} of {automatic['decided']}"]
