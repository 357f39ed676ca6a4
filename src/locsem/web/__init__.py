"""The pages: the report, the labelling tool and the judging tool."""

from locsem.web._folders import Folder, Photos
from locsem.web._pairing import map_reader
from locsem.web.report import write_report

__all__ = ["write_report"]
