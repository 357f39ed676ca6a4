"""One file for each measure, and what several share."""

# The measures, in the order in which they are shown. Importing one is all that lists it.
from locsem.measures._frequency import Frequency
from locsem.measures._range import Range
from locsem.measures._miou import MeanIoU
from locsem.measures._masks_and_names import MasksAndNames
from locsem.measures._open_miou import OpenMeanIoU
from locsem.measures._dice import Dice
from locsem.measures._group_miou import GroupMeanIoU
from locsem.measures._boundary_iou import BoundaryIoU
from locsem.measures._referring import Referring
from locsem.measures._pq import PanopticQuality, Quality
from locsem.measures._open_pq import OpenPanopticQuality
from locsem.measures._ap import AveragePrecision

# What other packages use.
from locsem.measures._measure import MEASURES, Figure, Measure, missing_measures
from locsem.measures._breakdown import Row, Subset, by_concept, by_word, rows_of, score_subset
from locsem.measures._checks import check_against_tables, check_early
from locsem.measures._class_scores import class_titles, leading_column, mean_figure
from locsem.measures._evaluation import Evaluation
from locsem.measures._guesses import EARNS_NOTHING, Guess, OUTSIDE, PHRASE, all_guesses, label_guesses, refuse
from locsem.measures._matrices import Matrix, curve, region_matrix, word_matrix
from locsem.measures._numbering import check_numbering
from locsem.measures._object_checks import check_objects, object_notes, object_warnings
from locsem.measures._verdicts import VERDICTS, verdict_shares, verdicts_of
