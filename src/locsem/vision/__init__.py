"""Regions and features from photos."""

from locsem.vision._backbones import find_backbone, remember_backbone, without_path
from locsem.vision._cache import Arrays, Cache, hash_arrays, hash_file, hash_json
from locsem.vision._describe import (
    FEATURE_KINDS,
    OWN_MAPS,
    Described,
    Recipe,
    describe,
    hash_pixels,
    number_regions,
)
from locsem.vision._overlay import draw_overlay
from locsem.vision._photos import (
    PHONE_SUFFIXES,
    PHOTO_SUFFIXES,
    BadPhoto,
    fitted,
    list_photos,
    read_photo,
    resize_map,
)
from locsem.vision._regions import REGION_METHODS, make_regions
