"""Refuses options that the tables contradict."""

from locsem._errors import InputError
from locsem.measures._class_map import overrides
from locsem.measures._group_miou import concept_groups
from locsem.measures._guesses import label_guesses, refuse
from locsem.measures._measure import MEASURES
from locsem.measures._open_miou import check_similarity
from locsem.measures._truth_classes import TruthClasses
from locsem.measures._truth_labels import TruthLabels
from locsem.records import Dataset, Settings, Setup


def check_early(setup: Setup) -> None:
    """A slip in an option should stop a job at its start."""
    _check_measures(setup.settings)
    settings = setup.settings
    has_options = settings.strict or settings.taxonomy or settings.aliases or _names_classes(settings)
    if setup.classes is not None and has_options:
        dataset = Dataset(setup, {})
        if setup.predicted_classes is not None:
            dataset.vocabulary.add_predicted(None)
        # Masks may yet bring this class.
        if "background" in setup.settings.exclude:
            dataset.vocabulary.add_background()
        check_against_tables(dataset)


def check_against_tables(dataset: Dataset) -> None:
    vocabulary, settings = dataset.vocabulary, dataset.setup.settings
    _check_measures(settings)
    if settings.strict:
        refuse(label_guesses(vocabulary))
    if _names_classes(settings):
        classes = TruthClasses(vocabulary, TruthLabels(vocabulary, "is-a"))
        overrides(vocabulary, classes, settings)
        classes.chosen(settings.unseen, "unseen")
        classes.chosen(settings.exclude, "exclude")
        if settings.groups:
            concept_groups(vocabulary, classes, settings.groups)
        check_similarity(settings.similarity, classes)


def _check_measures(settings: Settings) -> None:
    names = [measure.name for measure in MEASURES]
    for name in sorted(set(settings.measures).difference(names))[:1]:
        raise InputError(f"`measures`: there is no measure {name!r}; give some of {', '.join(names)}")


def _names_classes(settings: Settings) -> bool:
    return (
        bool(settings.class_map or settings.unseen or settings.exclude or settings.groups)
        or settings.similarity is not None
    )
