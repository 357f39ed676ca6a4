"""COCO and LVIS annotation files."""

from locsem.formats.annotations._coco import Annotations, Role, Uncovered
from locsem.formats.annotations._fields import stamp_of
from locsem.formats.annotations._masks import MasksItem, read_together
from locsem.formats.annotations._panoptic import PanopticItem
