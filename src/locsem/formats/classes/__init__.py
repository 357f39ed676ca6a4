"""Class tables, from presets, files and the categories of annotations, and back to a file."""

from locsem.formats.classes._load import classes_from_categories, load_classes, read_table
from locsem.formats.classes._rows import Reading
from locsem.formats.classes._write import labels_cell, table_text, text_cell, write_classes
