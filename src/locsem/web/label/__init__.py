"""The labelling tool."""

from locsem.web.label._app import label_app
