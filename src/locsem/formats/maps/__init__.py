"""Files of label maps."""

from locsem.formats.maps._checks import (
    MAX_PIXELS,
    Ids,
    as_ids,
    check_size,
    decoding,
    pixel_limit,
    present_ids,
)
from locsem.formats.maps._colours import VOC_COLOURS, packed
from locsem.formats.maps._images import is_black_and_white
from locsem.formats.maps._labelme import (
    BACKGROUND_NAME,
    IGNORED_NAME,
    LABEL_NAMES_FILE,
    is_labelme,
    photo_of_labelme,
    read_label_names,
    read_labelme,
)
from locsem.formats.maps._matlab_checks import check_variables
from locsem.formats.maps._nifti import NIFTI_SUFFIXES
from locsem.formats.maps._png import read_png
from locsem.formats.maps._read import (
    JPEG_SUFFIXES,
    MAP_SUFFIXES,
    READ_ONLY_SUFFIXES,
    TEXT_SUFFIXES,
    read_map,
    resize_nearest,
    write_map,
)
from locsem.formats.maps._similarity import read_similarity
from locsem.formats.maps._yolo import draw_yolo, is_yolo, read_yolo
