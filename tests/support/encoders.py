import string
from pathlib import Path

import pytest

POSITIONS = 40


def build_encoder(folder, seed):
    """A BERT of four layers, whose pieces are single letters."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,'", *letters, *("##" + letter for letter in letters)]
    transformers.BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(seed)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=24,
        num_hidden_layers=4,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=POSITIONS,
        initializer_range=0.2,
    )
    transformers.BertModel(config).save_pretrained(folder)
    return folder


def without_the_extra():
    """An environment in which its packages cannot be imported."""
    Path("hidden").mkdir(exist_ok=True)
    for name in ("torch", "transformers", "huggingface_hub"):
        Path(f"hidden/{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    return {"PYTHONPATH": Path("hidden").resolve()}
