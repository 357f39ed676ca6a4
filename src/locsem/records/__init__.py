"""What is kept of each image, a run's records as arrays, and their saved form."""

from locsem.records._arrays import (
    Flags,
    Floats,
    Ints,
    expand,
    find_in_rows,
    group_pairs,
    mean_of_known,
    ratio,
    starts_of,
    totals,
)
from locsem.records._dataset import Block, Dataset, Side, joined_cells
from locsem.records._instances import Instances, Part, sound_instances
from locsem.records._model_outputs import from_model_output, is_model_output
from locsem.records._origin import (
    folder_names,
    joined,
    missing_images,
    other_system,
    shards_of,
    skipped_images,
    source_paths,
)
from locsem.records._overlap import Overlap, count_overlap
from locsem.records._pixels import as_array, as_pixels, refuse_one_hot
from locsem.records._record import ImageId, Legend, Record, as_image_id, image_order, record_difference
from locsem.records._run_lengths import MAX_MASK_PIXELS, RunLengths, are_shares, mask_fault, run_lengths_of
from locsem.records._saved_run import KIND, check_run_output, read_run, write_run
from locsem.records._segmentation import Segmentation
from locsem.records._settings import CHOICES, PAPER, Reference, Settings
from locsem.records._setup import Setup, make_setup
from locsem.records._vocabulary import ABSTAINED, IGNORED, TruthEntry, Vocabulary, Word
from locsem.records._word_weights import confidences, weighted_words
