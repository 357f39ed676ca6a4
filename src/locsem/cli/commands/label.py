from typing import Any

import click

from locsem.cli._serving import need_web, serve, server_options
from locsem.cli._terminal import printable, with_flags
from locsem.jobs import Files
from locsem.lexicon import BUNDLED_VERSION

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
def command(photos: str, segmentations: str | None, **flags: Any) -> None:
    """Label the regions of photos with WordNet senses, in a browser.

    SEGMENTATIONS is a folder with a map of region ids for each photo. The labels go beside each map, in
    NAME.labels.txt, and `locsem score` takes the folder as its truth. For a photo without a map, regions
    are made. The default folder is PHOTOS-labels.
    """
    need_web("label")
    from locsem.web.label import label_app

    files = Files(**{name: flags.pop(name) for name in ("colours", "variable", "wordnet")})
    options = {name: flags.pop(name) for name in ("out", "keywords", "min_area", "follow_links")}
    app, notes = label_app(photos, segmentations, files, **options)
    for note in notes:
        click.echo(printable(with_flags(note)), err=True)
    serve(app, USUAL_PORT, **flags)
