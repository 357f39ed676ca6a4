"""The study in which people compare two labelings."""
