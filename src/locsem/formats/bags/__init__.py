"""Files of bags for multiple-instance learning."""

from locsem.formats.bags._read import read_bags
from locsem.formats.bags._result import LabelledBags, bag_labels, rows_by_bag

__all__ = ["LabelledBags", "bag_labels", "read_bags", "rows_by_bag"]
