import click

from locsem._errors import InputError
from locsem.cli._terminal import print_json
from locsem.lexicon import BUNDLED_VERSION, load_wordnet, read_label, senses_of, word_label


@click.command()
@click.argument("word", nargs=-1, required=True)
@click.option("--wordnet", default=BUNDLED_VERSION, show_default=True, help="Other versions come from NLTK.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(word: tuple[str, ...], wordnet: str, as_json: bool) -> None:
    """Show how a word or phrase is read, and its noun senses, to pick one for a class table."""
    text = " ".join(word)
    index = load_wordnet(wordnet)
    reading = read_label(text, index)
    # "People" is read as person, but its own senses are still there to pick.
    label = word_label(reading.label.word, index) if reading.sense_rule == "people" else reading.label
    senses = senses_of(label, index)
    if not senses:
        raise InputError(f"WordNet {wordnet} has no noun {text!r}; try a synonym, or a more general word")
    concept = None if reading.sense is None else index.name(reading.sense)
    if as_json:
        rows = [sense._asdict() for sense in senses]
        if not reading.is_literal:
            read = {"words": reading.words, "rule": reading.rule}
            rows = [row | read | {"chosen": row["concept"] == concept} for row in rows]
        print_json(rows)
        return
    meaning = f"{concept} ({reading.sense_rule})" if concept else "no concept, as the word is reserved"
    click.echo(f'read as "{reading.words}" ({reading.rule}): {meaning}')
    for sense in senses:
        click.echo(f"{click.style(sense.label, bold=True)}  {sense.concept}  {sense.offset}")
        click.echo(f"    {', '.join(sense.synonyms)}: {sense.gloss}")
        if sense.ancestors:
            click.echo(f"    is a: {' > '.join(sense.ancestors)}")
