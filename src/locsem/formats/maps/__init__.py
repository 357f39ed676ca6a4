"""Files of label maps."""

from locsem.formats.maps._checks import MAX_PIXELS, Ids, as_ids, check_size, pixel_limit, present_ids
from locsem.formats.maps._colours import VOC_COLOURS, packed
from locsem.formats.maps._images import is_black_and_white
from locsem.formats.maps._matlab_checks import check_variables
from locsem.formats.maps._png import read_png
from locsem.formats.maps._read import MAP_SUFFIXES, TEXT_SUFFIXES, read_map, resize_nearest, write_map
from locsem.formats.maps._similarity import read_similarity
