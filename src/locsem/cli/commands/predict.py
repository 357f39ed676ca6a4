from typing import Any

import click

from locsem._errors import InputError
from locsem.cli._learning import work_flags
from locsem.cli._terminal import print_notes, progress_bar


@click.command()
@click.argument("model_file", metavar="MODEL")
@click.argument("photos")
@click.option("--out", metavar="FOLDER", required=True, help="For label maps, classes.tsv and words.json.")
@click.option("--overlays", is_flag=True, help="Also draw the words on the photos.")
@click.option(
    "--variant", metavar="NAME", help="Another variant of asvm, misvm or emdd, with no new training."
)
@click.option("--keywords", metavar="FILE", help="The photos' true keywords, to score the ranked words by.")
@click.option("--only-keywords", metavar="FILE", help="Give each photo only its own keywords.")
@click.option(
    "--text-model",
    metavar="NAME|FOLDER",
    help="Add a SigLIP model's scores, for rare words: google/siglip-base-patch16-224.",
)
@click.option("--fast", is_flag=True, help="As for train. A model that was trained so is always fast.")
@click.option("--maps", metavar="FOLDER", help="The regions, for a model that was trained on maps.")
@click.option("--backbone", metavar="NAME|FOLDER", help="Where the model's DINOv2 weights are now.")
@work_flags
def command(
    model_file: str, photos: str, out: str, variant: str | None, keywords: str | None, **flags: Any
) -> None:
    """Label the regions of PHOTOS, a folder or one photo, in the form that `locsem score` takes."""
    from locsem.labelers import (
        Model,
        PerWord,
        check_variant,
        keywords_of,
        list_photo_files,
        score_annotations,
    )

    model = Model.load(model_file)
    if variant:
        if not isinstance(model.labeler, PerWord):
            raise InputError(
                f"{model_file}: its method, {model.method}, has no variants; leave out --variant"
            )
        model.labeler.set_params(variant=check_variant(variant.lower()))
    truth = keywords_of(list_photo_files(photos), keywords) if keywords else None
    ranked = model.predict(photos, out, progress=progress_bar, **flags)
    print_notes(
        [*model.notes, f"Wrote {len(ranked)} label map{'s' * (len(ranked) != 1)} to {out}"], err=False
    )
    if truth and flags["only_keywords"]:
        click.echo("No annotation score: --only-keywords gave each photo its words. Leave it out to get one")
    elif truth:
        found = score_annotations(truth.words, ranked, model.vocabulary)
        prior = score_annotations(truth.words, dict.fromkeys(ranked, model.vocabulary), model.vocabulary)
        print_notes([note for note in truth.notes if note not in model.notes], err=False)
        click.echo(
            f"Annotation {found.score:.3f} of a possible {found.best:.3f}, on {found.images} photos; "
            f"the prior, which guesses the commonest words, has {prior.score:.3f}"
        )
        click.echo(f"At five words a photo: precision {found.precision:.3f}, recall {found.recall:.3f}")
