import click

from locsem._errors import InputError
from locsem.cli._terminal import print_json
from locsem.lexicon import BUNDLED_VERSION, load_wordnet, lookup


@click.command()
@click.argument("word", nargs=-1, required=True)
@click.option("--wordnet", default=BUNDLED_VERSION, show_default=True, help="Other versions come from NLTK.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(word: tuple[str, ...], wordnet: str, as_json: bool) -> None:
    """Show a word's noun senses, to pick one for a class table."""
    text = " ".join(word)
    senses = lookup(text, load_wordnet(wordnet))
    if not senses:
        raise InputError(f"WordNet {wordnet} has no noun {text!r}; try a synonym, or a more general word")
    if as_json:
        print_json([sense._asdict() for sense in senses])
        return
    for sense in senses:
        click.echo(f"{click.style(sense.label, bold=True)}  {sense.concept}  {sense.offset}")
        click.echo(f"    {', '.join(sense.synonyms)}: {sense.gloss}")
        if sense.ancestors:
            click.echo(f"    is a: {' > '.join(sense.ancestors)}")
