"""Regions and features from photos. Reports load this too, so SciPy and extras are imported where used."""

from locsem.vision._cache import Arrays, Cache, hash_arrays, hash_file, hash_json
from locsem.vision._describe import Described, describe, hash_pixels, number_regions
from locsem.vision._edges import Edges, Layout, Planes, highest_plane, resize_planes
from locsem.vision._networks import has_deep_extra
from locsem.vision._overlay import draw_overlay
from locsem.vision._photos import (
    PHONE_SUFFIXES,
    PHOTO_SUFFIXES,
    BadPhoto,
    fitted,
    list_photos,
    read_photo,
    resize_map,
    resize_photo,
)
from locsem.vision._recipe import FEATURE_KINDS, OWN_MAPS, PIXELS, Recipe
from locsem.vision._regions import REGION_METHODS, make_regions
from locsem.vision._siglip import TextModel
