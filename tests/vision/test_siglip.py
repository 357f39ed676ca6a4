import numpy as np
import pytest
from PIL import Image
from support import require
from vision.test_dinov2 import save_backbone

from locsem import InputError
from locsem.vision import Cache, TextModel


def save_text_model(folder):
    torch, transformers, tokenizers = map(require, ("torch", "transformers", "tokenizers"))
    torch.manual_seed(0)
    small = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.SiglipConfig(
        text_config=small
        | {"vocab_size": 8, "max_position_embeddings": 6, "bos_token_id": 1, "eos_token_id": 1},
        vision_config=small | {"image_size": 6, "patch_size": 2},
    )
    transformers.SiglipModel(config).save_pretrained(folder)
    numbers = {
        word: number for number, word in enumerate(["?", "end", "cow", "grass", "road", "sky", "water"])
    }
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(numbers, "?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


def test_each_word_gets_a_cosine_for_each_patch(tmp_path):
    Image.new("RGB", (9, 5), "red").save(tmp_path / "a.png")
    words = ["cow", "COW", "sky", "road " * 50]
    model = TextModel(save_text_model(tmp_path / "net"), words, Cache.at(tmp_path / "cache"))
    found = model.likeness(tmp_path / "a.png")
    assert found.shape == (4, 3, 3)
    assert np.abs(found).max() <= 1
    np.testing.assert_allclose(found[0], found[1], atol=1e-6)
    assert not np.allclose(found[0], found[2])


def test_another_kind_of_model_is_named(tmp_path):
    folder = save_backbone(tmp_path / "net", 0)
    with pytest.raises(InputError, match=r"text model .* lacks config\.json, tokenizer\.json"):
        TextModel(folder, ["cow"], Cache.at(tmp_path))
    (tmp_path / "net/tokenizer.json").write_text("{}")
    with pytest.raises(InputError, match=r"it is a dinov2 model\); give a SigLIP model"):
        TextModel(folder, ["cow"], Cache.at(tmp_path))
    save_text_model(tmp_path / "other")
    (tmp_path / "other/tokenizer.json").write_text("{")
    with pytest.raises(InputError, match=r"tokenizer\.json: cannot be read"):
        TextModel(str(tmp_path / "other"), ["cow"], Cache.at(tmp_path))
