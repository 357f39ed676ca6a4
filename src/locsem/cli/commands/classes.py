from itertools import chain
from pathlib import Path
from typing import Any

import click

from locsem._errors import InputError
from locsem._files import check_output, first_bytes
from locsem.cli._terminal import print_json, print_table, printable
from locsem.formats.classes import read_table, table_text, write_classes
from locsem.lexicon import (
    BUNDLED_VERSION,
    PRESETS,
    Classes,
    as_benchmark,
    load_wordnet,
    meanings,
    preset_note,
    with_ignored,
    with_senses_filled,
)


@click.command()
@click.argument("table", required=False)
@click.option("--id-column", metavar="NAME", help="The column with the maps' ids, where there are several.")
@click.option("--ignore", metavar="ID", type=int, multiple=True, help="An id to leave out. May be repeated.")
@click.option("--wordnet", default=BUNDLED_VERSION, show_default=True, help="Other versions come from NLTK.")
@click.option(
    "--reading", type=click.Choice(["natural", "literal"]), default="natural", help="As in `score`."
)
@click.option("--out", metavar="FILE", type=Path, help="Write the table as TSV, for editing.")
@click.option("--fill-senses", is_flag=True, help="Give each word the sense that ground truth would take.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    table: str | None,
    id_column: str | None,
    ignore: tuple[int, ...],
    wordnet: str,
    reading: str,
    out: Path | None,
    fill_senses: bool,
    as_json: bool,
) -> None:
    """Show how a class table or preset is read. With no TABLE, list the presets."""
    if table is None:
        if out or id_column or ignore or fill_senses:
            raise InputError("these options need a TABLE; give a file or a preset")
        _list_presets(as_json)
        return
    if out and out.suffix.lower() in (".csv", ".json", ".xlsx"):
        raise InputError(f"{out}: tables are written as TSV; end the name with .tsv")
    given, notes, guesses = read_table(table, id_column=id_column, wordnet=load_wordnet(wordnet).version)
    classes = with_ignored(given, ignore)
    read, note = as_benchmark(classes) if reading == "natural" else (classes, preset_note(classes))
    notes += [f"The table {note}"] if note else []
    if fill_senses:
        classes = read = with_senses_filled(read, reading)
    if out:
        check_output(out, "unedited class table", lambda _: _is_unedited(out, classes, given), [table])
        write_classes(out, classes)
    if as_json:
        print_json({"classes": _described(read, reading), "ignore": sorted(read.ignore)})
    elif not out:
        _show(read, reading)
    for note in [*guesses, *notes, *([f"Wrote {len(classes)} classes to {out}"] if out else [])]:
        click.echo(printable(note), err=True)


def _is_unedited(path: Path, *own: Classes) -> bool:
    """Whether it could be written again, so that replacing it loses nothing."""
    stored = first_bytes(path, path.stat().st_size if first_bytes(path, 3) == b"id\t" else 0)
    tables = chain(own, (preset.classes for preset in PRESETS.values()))
    return bool(stored) and any(table_text(table).encode() == stored for table in tables)


def _list_presets(as_json: bool) -> None:
    described = {name: preset.description for name, preset in PRESETS.items()}
    if as_json:
        print_json(described)
    else:
        print_table(["preset", "ids"], described.items(), left=2)


def _described(classes: Classes, reading: str) -> list[dict[str, Any]]:
    things, colours = classes.things, classes.colours
    includes, groups, meant = classes.includes, classes.groups, meanings(classes, reading)
    return [
        {
            "id": key,
            "name": entry.name,
            "labels": [meaning._asdict() for meaning in meant[key]],
            "weights": entry.weights,
            "thing": None if things is None else key in things,
            "colour": colours.get(key),
            "group": groups.get(key),
            "includes": includes.get(key, ()),
        }
        for key, entry in classes.entries.items()
    ]


def _show(classes: Classes, reading: str) -> None:
    described = _described(classes, reading)
    rows = [
        {
            "id": row["id"],
            "name": row["name"] or "",
            "label": label["label"],
            "weight": row["weights"][position] if row["weights"] else "",
            "kind": {None: "", True: "thing", False: "stuff"}[row["thing"]],
            "colour": f"#{bytes(row['colour']).hex()}" if row["colour"] else "",
            "group": row["group"] or "",
            "read": "" if label["rule"] in (None, "as written") else f"{label['words']} ({label['rule']})",
            "as truth": "ignored" if row["id"] in classes.ignore else _sense(label),
        }
        for row in described
        for position, label in enumerate(row["labels"])
    ]
    if rows:
        header = [column for column in rows[0] if any(row[column] != "" for row in rows)]
        print_table(header, ([row[column] for column in header] for row in rows), left=len(header))
    if included := [(row["id"], " | ".join(row["includes"])) for row in described if row["includes"]]:
        click.echo()
        print_table(["id", "includes"], included, left=2)
    statuses = [label["status"] for row in described for label in row["labels"]]
    click.echo(
        f"\nClasses: {len(classes)}. Senses assumed: {statuses.count('assumed')}. "
        f"Not in WordNet: {statuses.count('not in WordNet')}."
    )
    if classes.ignore:
        click.echo(f"Ignored ids: {_ranges(classes.ignore)}")


def _sense(label: dict[str, Any]) -> str:
    if label["concept"] is None:
        return str(label["status"])
    gloss = label["gloss"] if len(label["gloss"]) <= 60 else label["gloss"][:57] + "..."
    concept = f"under {label['concept']}" if label["status"] == "phrase" else label["concept"]
    assumed = f" (assumed: {label['sense_rule']})" if label["status"] == "assumed" else ""
    return gloss if concept == label["label"] else f"{concept}{assumed}: {gloss}"


def _ranges(ids: frozenset[int]) -> str:
    firsts, lasts = (sorted(key for key in ids if key + step not in ids) for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a} to {b}" for a, b in zip(firsts, lasts, strict=True))
