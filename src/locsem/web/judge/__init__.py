"""The study in which people compare two labelings."""

from locsem.web.judge._app import judge_app
from locsem.web.judge._study import Study
