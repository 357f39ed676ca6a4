"""The labelling tool."""

from locsem.web.label._app import label_app
from locsem.web.label._store import Store
