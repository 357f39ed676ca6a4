"""The pages: the report, the labelling tool and the judging tool."""

from locsem.web.report import write_report

__all__ = ["write_report"]
