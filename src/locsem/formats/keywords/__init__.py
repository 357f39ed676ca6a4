"""Files of the keywords of photos."""

from locsem.formats.keywords._read import Keywords, keywords_from_mapping, read_keywords
