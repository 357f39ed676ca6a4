"""How well each patch of a photo matches each word, by a text-image model."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from locsem._errors import InputError
from locsem.vision._cache import Cache, hash_file
from locsem.vision._networks import ONE_AT_A_TIME, Network, quick_type
from locsem.vision._photos import read_photo, resize_photo

_SIGLIP = Network("SigLIP", "text_model", ("siglip",), ("tokenizer.json",))
_REVISION = 1
_WORDS_AT_ONCE = 8


class TextModel:
    """A SigLIP model and the words to score. It holds no network, so workers can be sent it."""

    def __init__(self, name: str, words: Sequence[str], store: Cache) -> None:
        self._name = os.path.abspath(name) if os.path.isdir(name) else os.fspath(name)
        self._store = store
        self._key = ("siglip", _REVISION, _SIGLIP.fingerprint(self._name), quick_type())
        self._words = store.fetch((*self._key, list(words)), lambda: {"words": self._embed_words(words)})[
            "words"
        ]

    def likeness(self, photo: Path) -> NDArray[np.float32]:
        """(words, rows, columns) cosines, on the model's own square grid."""
        key = (*self._key, hash_file(photo))
        patches = self._store.fetch(key, lambda: {"patches": self._embed_patches(photo)})["patches"]
        side = round(len(patches) ** 0.5)
        return np.asarray(self._words @ patches.T.astype(np.float32)).reshape(-1, side, side)

    def _embed_words(self, words: Sequence[str]) -> NDArray[np.float32]:
        network = _SIGLIP.load(self._name, quick_type())
        import torch
        from tokenizers import Tokenizer

        path = _SIGLIP.folder(self._name) / "tokenizer.json"
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the only type that it raises
            raise InputError(f"{path}: cannot be read ({error}); fetch it again") from error
        # SigLIP was trained on lower-case texts of one length, and reads the last position.
        config = network.config.text_config
        tokenizer.enable_truncation(config.max_position_embeddings)
        tokenizer.enable_padding(length=config.max_position_embeddings, pad_id=config.pad_token_id)
        texts = (f"a photo of {word.lower().replace('-', ' ').replace('_', ' ')}" for word in words)
        ids = torch.tensor([tokenizer.encode(text).ids for text in texts], device=network.device)
        with ONE_AT_A_TIME, torch.inference_mode():
            found = [network.text_model(input_ids=some).pooler_output for some in ids.split(_WORDS_AT_ONCE)]
            return _units(torch.cat(found))

    def _embed_patches(self, photo: Path) -> NDArray[np.float16]:
        network = _SIGLIP.load(self._name, quick_type())
        import torch

        side = network.config.vision_config.image_size
        pixels = resize_photo(read_photo(photo), (side, side)) / np.float32(127.5) - 1
        with ONE_AT_A_TIME, torch.inference_mode():
            batch = torch.from_numpy(pixels).permute(2, 0, 1)[None].to(network.device, network.dtype)
            tokens = network.vision_model(pixel_values=batch).last_hidden_state[0]
            # What the pooling would give if it attended to one patch alone: that patch's value.
            pooling = network.vision_model.head.attention
            values = tokens @ pooling.in_proj_weight.chunk(3)[2].T + pooling.in_proj_bias.chunk(3)[2]
            return _units(pooling.out_proj(values)).astype(np.float16)


def _units(rows: Any) -> NDArray[np.float32]:
    array = np.asarray(rows.float().cpu().numpy())
    return np.asarray(array / np.linalg.norm(array, axis=1, keepdims=True))
