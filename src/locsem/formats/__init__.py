"""Readers and writers, one for each kind of file."""

from locsem.formats.bags import LabelledBags, read_bags

__all__ = ["LabelledBags", "read_bags"]
