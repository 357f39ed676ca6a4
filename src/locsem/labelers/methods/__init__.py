"""The ways of learning which keyword belongs to which region."""

from locsem.labelers.methods._base import Labeler, Labelled, Prior, commonest_first
from locsem.labelers.methods._corpus import Singles
from locsem.labelers.methods._joint import Joint
from locsem.labelers.methods._per_word import CLASSIFIERS, VARIANTS, PerWord, check_variant
from locsem.labelers.methods._pixels import Pixels
from locsem.labelers.methods._registry import blank_labeler, default_regions, make_labeler
from locsem.labelers.methods._spwdd import SPWDD
from locsem.labelers.methods._translation import Correspondence, Dependent
