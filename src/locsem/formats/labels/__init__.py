"""The file of labels that lies beside a map."""

from locsem.formats.labels._read import COMMENT, LABELS_SUFFIX, labels_path, read_labels
from locsem.formats.labels._write import Stamp, read_stamp, write_labels
