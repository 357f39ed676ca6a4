"""Several methods over several seeds, as a TOML file describes them."""

from locsem.labelers.experiment._outcome import Figure, Outcome, Row
from locsem.labelers.experiment._run import run_experiment
