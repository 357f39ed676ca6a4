"""Which regions and features a model uses.

A backbone's folder is stored in a model by its name alone, and found again by the hash of its weights.
"""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from locsem._errors import InputError
from locsem.vision._cache import Cache
from locsem.vision._dinov2 import DEFAULT_BACKBONE, DINOV2
from locsem.vision._regions import REGION_METHODS

FEATURE_KINDS = ("paper", "yang", "dinov2")
OWN_MAPS = "maps"
PIXELS = "pixels"  # the regions are DINOv2's patches, and the photo goes with them
# No name on the Hub starts so.
_FOLDER = "./"


@dataclass(frozen=True)
class Recipe:
    """How photos become bags. `weights` is the backbone's fingerprint."""

    regions: str
    features: str
    backbone: str | None = None
    weights: str | None = None
    fast: bool = False

    @classmethod
    def of(cls, regions: str, features: str, backbone: str | None = None, fast: bool = False) -> "Recipe":
        if regions not in (*REGION_METHODS, OWN_MAPS, PIXELS):
            raise InputError(f"regions is {regions!r}; choose one of {', '.join(REGION_METHODS)}")
        if features not in FEATURE_KINDS:
            raise InputError(f"features is {features!r}; choose one of {', '.join(FEATURE_KINDS)}")
        if fast and regions != PIXELS:
            raise InputError("`fast` is for the method pixels, and no other; leave it out")
        if features != "dinov2":
            if regions == PIXELS:
                raise InputError("the paper's features describe no pixels; choose dinov2")
            if backbone is not None:
                raise InputError("the paper's features use no backbone; leave it out, or choose dinov2")
            return cls(regions, features)
        backbone = os.fspath(backbone or DEFAULT_BACKBONE)
        if os.path.isdir(backbone):
            backbone = str(Path(backbone).absolute())
        return cls(regions, features, backbone, DINOV2.fingerprint(backbone), bool(fast))

    def without_path(self) -> "Recipe":
        if self.backbone and os.path.isabs(self.backbone):
            return replace(self, backbone=_FOLDER + Path(self.backbone).name)
        return self

    def remember_backbone(self, cache: Cache) -> None:
        if self.backbone and os.path.isabs(self.backbone):
            cache.put(("backbones", self.weights), {"path": np.frombuffer(os.fsencode(self.backbone), "u1")})

    def find_backbone(self, cache: Cache, beside: Path) -> str | None:
        """Looks where the cache last saw the weights, in `beside`, and in the working folder."""
        if not self.backbone or not self.backbone.startswith(_FOLDER):
            return self.backbone
        name, noted = self.backbone.removeprefix(_FOLDER), cache.get(("backbones", self.weights))
        places = [*([os.fsdecode(noted["path"].tobytes())] if noted else []), str(beside / name), name]
        for place in filter(os.path.isdir, places):
            with suppress(InputError):
                if Recipe.of(self.regions, self.features, place).weights == self.weights:
                    return place
        raise InputError(
            f"the model was trained on the backbone in a folder called {name}, which is not beside it; "
            "say where it is with `backbone`"
        )
