"""A trained model: its file, and the folder of its predictions."""

from locsem.labelers.model._model import Model, check_model_output
