"""The report: one page that works offline. It needs none of the packages of the `web` extra."""

from locsem.web.report._notebook import notebook_card
from locsem.web.report._write import Report, write_report
