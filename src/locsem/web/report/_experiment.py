"""What the report takes from an experiment."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from locsem.analysis import Result
from locsem.web.report._maps import Redraw


@runtime_checkable
class Experiment(Protocol):
    """`labelers.Outcome`, which cannot be imported without the `learn` extra."""

    @property
    def samples(self) -> Sequence[tuple[Result, Redraw]]:
        """For each row, the result of its first seed."""

    def to_dict(self) -> dict[str, Any]: ...


def overview(outcome: dict[str, Any]) -> dict[str, Any]:
    # Options may hold anything that TOML does, and are in the name already.
    left_out = {"options": None, "backbone": None}
    rows = [
        row | left_out | {"group": f"Features: {_features(row)}. Regions: {row['regions']}"}
        for row in outcome["rows"]
    ]
    facts = {key: outcome[key] for key in ("train_photos", "split", "seeds")}
    return facts | {"words": len(outcome["vocabulary"]), "rows": rows}


def method_names(outcome: dict[str, Any]) -> list[str]:
    groups = [f"{_features(row)}, {row['regions']}" for row in outcome["rows"]]
    names = [row["name"] for row in outcome["rows"]]
    return names if len(set(groups)) == 1 else [f"{n} ({g})" for n, g in zip(names, groups, strict=True)]


def _features(row: dict[str, Any]) -> str:
    return str(row["backbone"] or row["features"]).rpartition("/")[2]
