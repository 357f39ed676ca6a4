import os
from pathlib import Path
from typing import Any

import click

from locsem._extras import need
from locsem.cli._serving import need_web, serve, server_options
from locsem.cli._terminal import printable
from locsem.formats.keywords import read_keywords
from locsem.jobs import Files
from locsem.lexicon import BUNDLED_VERSION, load_wordnet

USUAL_PORT = 8631


@click.command()
@click.argument("photos")
@click.argument("segmentations", required=False)
@click.option("--out", metavar="FOLDER", help="Write labels and maps here, and leave SEGMENTATIONS as it is.")
@click.option("--keywords", metavar="FILE", help="Each photo's keywords, to have them one key away.")
@click.option(
    "--min-area",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.01,
    show_default=True,
    help="Pass over regions below this share of the photo.",
)
@click.option("--colours", "--colors", metavar="TABLE|voc", help="The ids of the colours in RGB maps.")
@click.option("--variable", metavar="NAME", help="The array to read from .mat and .npz files.")
@click.option("--wordnet", default=BUNDLED_VERSION, show_default=True, help="Other versions come from NLTK.")
@server_options
def command(
    photos: str,
    segmentations: str | None,
    out: str | None,
    keywords: str | None,
    min_area: float,
    colours: str | None,
    variable: str | None,
    wordnet: str,
    follow_links: bool,
    **listening: Any,
) -> None:
    """Label the regions of photos with WordNet senses, in a browser.

    SEGMENTATIONS is a folder with a map of region ids for each photo. The labels go beside each map, in
    NAME.labels.txt, and `locsem score` takes the folder as its truth. For a photo without a map, regions
    are made. The default folder is PHOTOS-labels.
    """
    need_web("label")
    from locsem.web._folders import Photos
    from locsem.web._pairing import map_reader
    from locsem.web.label import Store, label_app

    shown = Photos(photos, follow_links)
    if segmentations is None:
        segmentations = out or f"{Path(os.path.abspath(photos))}-labels"
    lexicon = load_wordnet(wordnet)
    read = map_reader(Files(colours=colours, variable=variable), None, lexicon)
    store = Store(shown, segmentations, out, follow_links, read)
    names = list(shown.names.values())
    words: dict[str, list[str]] = {}
    if keywords is not None:
        words, notes = read_keywords(keywords, names)
        for note in (*notes, f"Photos with keywords: {len(words)} of {len(names)}"):
            click.echo(printable(note), err=True)
    if unsegmented := sum(not store.has_map(name) for name in names):
        need("skimage", "web", "making regions")
        click.echo(
            f"Photos without a map, for which regions will be made: {unsegmented} of {len(names)}", err=True
        )
    click.echo(f"Labels are kept in {printable(store.out.path)}", err=True)
    serve(
        lambda hosts: label_app(store, lexicon, keywords=words, min_area=min_area, hosts=hosts),
        USUAL_PORT,
        **listening,
    )
