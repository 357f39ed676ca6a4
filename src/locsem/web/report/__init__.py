"""The report: one page that works offline. It needs none of the packages of the `web` extra."""
