"""One side of a job. Each layout of files is a `Source`."""

from locsem.jobs.sources._coco import CocoFile
from locsem.jobs.sources._listing import CLASSES_FILE, list_maps, table_in_folder
from locsem.jobs.sources._maps import MapFiles
from locsem.jobs.sources._polygons import LabelmeFiles, YoloFiles
from locsem.jobs.sources._source import Item, Reading, Source

# The first that accepts a path reads it.
_LAYOUTS: tuple[type[Source], ...] = (LabelmeFiles, CocoFile, YoloFiles, MapFiles)


def layout_of(path: str) -> type[Source]:
    return next(layout for layout in _LAYOUTS if layout.accepts(path))
