"""Joins the evaluators of a torch.distributed group."""

from collections.abc import Sequence
from typing import Any

from locsem._errors import InputError
from locsem.evaluator import Evaluator


def gather(evaluator: Evaluator, group: Any = None) -> Evaluator:
    """A new evaluator with the images of all ranks. Every rank of the group must call it, and each gets it.

    Parameters
    ----------
    evaluator : Evaluator
        This rank's images. One that several ranks have counts once.
    group : torch.distributed.ProcessGroup, optional
        By default all ranks. Without a process group, the result is a copy.

    Returns
    -------
    Evaluator

    Examples
    --------
    >>> locsem.jobs.gather(locsem.Evaluator(["sky", "lion"]))
    <Evaluator of 0 images>
    """
    import torch.distributed as dist

    if not (dist.is_available() and dist.is_initialized()):
        return joined([evaluator])
    if dist.get_rank(group) < 0:
        raise InputError(f"rank {dist.get_rank()} is not in the group; call gather on its members alone")
    parts: list[Any] = [None] * dist.get_world_size(group)
    # Checked only after the exchange, so that all ranks raise and none is left waiting.
    dist.all_gather_object(parts, evaluator if isinstance(evaluator, Evaluator) else repr(evaluator), group)
    return joined(parts)


def joined(parts: Sequence[Any]) -> Evaluator:
    for rank, part in enumerate(parts):
        if not isinstance(part, Evaluator):
            raise InputError(f"rank {rank} gave {part!s:.80}; give an Evaluator, even if it has no images")
    whole = Evaluator.from_records(parts[0].setup, {})
    for rank, part in enumerate(parts):
        try:
            whole.merge(part)
        except InputError as error:
            raise InputError(f"rank {rank}: {error}") from None
    return whole


def is_first_rank() -> bool:
    import torch.distributed as dist

    return not (dist.is_available() and dist.is_initialized()) or dist.get_rank() == 0
