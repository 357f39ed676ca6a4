"""One file for each measure, and what several share."""
