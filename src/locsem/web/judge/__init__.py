"""The study in which people compare two labelings."""

from locsem.web.judge._answers import AnswersFile
from locsem.web.judge._app import judge_app
from locsem.web.judge._automatic import automatic_scores
from locsem.web.judge._labelings import Labelings
from locsem.web.judge._study import Study
from locsem.web.judge._table import tabulate
