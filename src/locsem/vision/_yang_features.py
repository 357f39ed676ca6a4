"""The 33 region features of Yang et al., section 5.1."""

import numpy as np
from numpy.typing import NDArray

from locsem._extras import need
from locsem.vision._paper_features import paper_features
from locsem.vision._photos import Photo
from locsem.vision._regions import Regions

# Columns of Barnard's features.
_SIZE_AND_POSITION = slice(0, 3)
_CHROMATICITY_AND_BRIGHTNESS = slice(3, 6)
_FINE_EDGE_MEANS = slice(13, 25)
_FINE_EDGE_VARIANCES = slice(41, 53)
_SHAPE = slice(65, 68)


def yang_features(photo: Photo, regions: Regions) -> NDArray[np.float32]:
    """A row for each of the regions 1, 2, ..., none of which may be empty.

    The columns are size (1), position (2), shape (3), the mean and deviation of RGB and Lab (6 + 6), the mean
    of chromaticity and brightness (3), and the mean energy at 12 orientations.
    """
    need("skimage", "learn", "Yang's features")
    from skimage.color import rgb2lab

    barnard, ids = paper_features(photo, regions), regions.ravel()
    rgb = photo.astype(np.float32) / 255
    bands = np.dstack([rgb, rgb2lab(rgb)]).reshape(-1, 6).T.astype(np.float64)
    areas = np.bincount(ids)[1:]
    mean, square = (
        np.column_stack([np.bincount(ids, band)[1:] / areas for band in values])
        for values in (bands, bands**2)
    )
    columns = (
        barnard[:, _SIZE_AND_POSITION],
        barnard[:, _SHAPE],
        mean,
        np.sqrt(np.maximum(square - mean**2, 0)),
        barnard[:, _CHROMATICITY_AND_BRIGHTNESS],
        barnard[:, _FINE_EDGE_MEANS] ** 2 + barnard[:, _FINE_EDGE_VARIANCES],
    )
    return np.column_stack(columns).astype(np.float32)
