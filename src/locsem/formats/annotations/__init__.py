"""COCO and LVIS annotation files."""

from locsem.formats.annotations._coco import Annotations, Role, Uncovered, open_annotations
from locsem.formats.annotations._segments import Item, Segments, stamp_of
