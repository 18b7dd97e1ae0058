"""The one module that uses PyTorch and transformers. It loads safetensors only, and never a repository's code."""

import contextlib
import hashlib
import json
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers

from cnf.errors import ModelError, notify
from cnf.native.arrays import Floats3, Longs2, round_up
from cnf.pretrained.facts import EncoderFacts

_FILES = ["*.json", "*.safetensors", "*.txt", "*.model"]
_SAFELY = {"local_files_only": True, "trust_remote_code": False}
_FEWEST_DEFAULT_LAYERS = 6
_MOST_PIECES = 16  # of a token; the rest of a long address says nothing
_LONGEST_TOKEN = 400  # characters, which are more than make that many pieces
_USUAL_POSITIONS = 512
_FEWEST_ROWS = 16  # the BLAS multiplies fewer rows in another order, which would change a window's last bits
# These follow a word with no space, and the encoder has learned them so.
_CLINGING = re.compile(r"[.,;:!?%)\]]+|n['’]t|['’][A-Za-z]{1,2}")
_SHAPING_SETTINGS = ("model_type", "num_attention_heads", "hidden_act", "layer_norm_eps")
_PROBE = " Zoë's 12 CAFÉS, 共同!"
_SETTINGS_LOCK = threading.Lock()


def _first_line(error: Exception) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]


def _has_weights(folder: Path) -> bool:
    return (folder / "config.json").exists() and any(folder.glob("*.safetensors"))


def _snapshot(name: str, revision: str | None, is_local: bool) -> Path:
    return Path(
        huggingface_hub.snapshot_download(
            name, revision=revision, allow_patterns=_FILES, ignore_patterns=["*/*"], local_files_only=is_local
        )
    )


def _folder_of(name: str, revision: str | None) -> Path:
    """A folder as it is, or else the hub's cache, filled if need be."""
    if name and Path(name).is_dir():
        return Path(name).resolve()
    advice = "give --encoder a name on the Hugging Face hub, or the folder that has it"
    if not re.fullmatch(r"\w[\w.-]*(?:/\w[\w.-]*)?", name) or Path(name).is_file():
        raise ModelError(f"'{name}' is no encoder's folder; {advice}")
    with contextlib.suppress(OSError, ValueError):
        if _has_weights(folder := _snapshot(name, revision, is_local=True)):
            return folder
    notify(f"downloading the encoder {name} from the Hugging Face hub")
    try:
        return _snapshot(name, revision, is_local=False)
    except Exception as error:  # the hub's client has no one kind of error
        raise ModelError(f"cannot be downloaded ({_first_line(error)}); {advice}", name) from None


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """transformers would report each layer that is left out."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    has_bar = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bar:
            logging.enable_progress_bar()


def _chosen_layers(wanted: int | None, present: int, name: str) -> int:
    """By default two thirds, since the last layers serve the encoder's own task of guessing words."""
    if wanted is None:
        return max(min(present, _FEWEST_DEFAULT_LAYERS), round(2 * present / 3))
    if wanted > present:
        raise ModelError(f"has {present} layers, and not the {wanted} that are asked for", name)
    return wanted


def _load(folder: Path, name: str, layers: int | None) -> tuple[Any, Any]:
    """The tokenizer, and the network cut after that many layers."""
    if not _has_weights(folder):
        raise ModelError("has no config.json with weights in safetensors, the only form that is safe to load", name)
    try:
        config = transformers.AutoConfig.from_pretrained(folder, **_SAFELY)
        if config.is_encoder_decoder:
            raise ValueError("it has a decoder too")
        config.num_hidden_layers = _chosen_layers(layers, config.num_hidden_layers, name)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY)
        network, report = transformers.AutoModel.from_pretrained(
            folder, config=config, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **_SAFELY
        )
    except (ModelError, MemoryError):
        raise
    except Exception as error:  # each part's loader has its own
        raise ModelError(f"cannot be used as an encoder: {_first_line(error)}", name) from None
    if missing := [key for key in report["missing_keys"] if not key.startswith("pooler.")]:
        raise ModelError(f"lacks the weights {min(missing)}", name)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError("has no tokenizer's files", name)
    return tokenizer, network.eval()


def _fingerprint(tokenizer: Any, network: Any) -> str:
    """Of the weights, the vocabulary and the settings that act on text. It does not depend on how files were saved."""
    settings = [getattr(network.config, name, None) for name in _SHAPING_SETTINGS]
    probe = tokenizer(_PROBE)["input_ids"]
    digest = hashlib.sha256(json.dumps([sorted(tokenizer.get_vocab().items()), probe, settings], default=str).encode())
    for key, weights in sorted(network.named_parameters()):
        if not key.startswith("pooler."):
            digest.update(weights.detach().contiguous().numpy())
    return digest.hexdigest()


def _device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class Transformer:
    def __init__(self, name: str, revision: str | None, layers: int | None) -> None:
        with _quietly():
            folder = _folder_of(name, revision)
            self._tokenizer, network = _load(folder, name, layers)
        config = network.config
        is_from_hub = not Path(name).is_dir()
        self.facts = EncoderFacts(
            name=name if is_from_hub else str(folder),
            revision=folder.name if is_from_hub else "",
            fingerprint=_fingerprint(self._tokenizer, network),
            layers=config.num_hidden_layers,
            width=round_up(config.hidden_size),
        )
        self.device = _device()
        self._network = network.to(self.device)
        # Every second layer of the upper half
        self._summed_layers = range(self.facts.layers, (self.facts.layers - 1) // 2, -2)

        probe = self._tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.array(probe["special_tokens_mask"]) == 0)
        self.opening: list[int] = probe["input_ids"][: own[0]]
        self.closing: list[int] = probe["input_ids"][own[-1] + 1 :]
        # RoBERTa has two positions more than it can use.
        positions = min(getattr(config, "max_position_embeddings", _USUAL_POSITIONS) - 2, _USUAL_POSITIONS)
        self.longest_window = positions - len(self.opening) - len(self.closing)
        self._unknown = self._tokenizer.unk_token_id or 0
        vocabulary = self._tokenizer.get_vocab()
        self._blanks = {vocabulary.get(piece) for piece in ("▁", "Ġ")}

    def pieces(self, words: list[str]) -> list[list[int]]:
        """At least one for each word."""
        texts = [word if _CLINGING.fullmatch(word) else " " + word[:_LONGEST_TOKEN] for word in words]
        with _SETTINGS_LOCK, _quietly():
            found = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        trimmed = (own[1:] if len(own) > 1 and own[0] in self._blanks else own for own in found)
        return [own[: min(_MOST_PIECES, self.longest_window)] or [self._unknown] for own in trimmed]

    def states(self, windows: Longs2) -> Floats3:
        """[window, piece, number] for windows of one length, which thus need no padding."""
        copies = -(-_FEWEST_ROWS // windows.size)
        with torch.inference_mode():
            pieces = torch.from_numpy(np.tile(windows, (copies, 1))).to(self.device)
            layers = self._network(input_ids=pieces, output_hidden_states=True).hidden_states
            total = torch.stack([layers[layer] for layer in self._summed_layers]).sum(dim=0)
            return total[: len(windows)].cpu().numpy()

    @contextlib.contextmanager
    def on_callers_threads(self) -> Iterator[None]:
        """Each call of `states` keeps to its own thread, so that no result depends on how many there are."""
        with _SETTINGS_LOCK:
            threads = torch.get_num_threads()
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(threads)
