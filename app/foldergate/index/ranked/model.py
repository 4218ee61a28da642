"""The optional embedding model, which turns a text into a vector of its meaning."""

import hashlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")  # the first found
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256


class Model:
    """A sentence-transformers model in ONNX form, whose tokens' vectors are averaged. Thread-safe."""

    def __init__(self, name: str, download_folder: Path) -> None:
        """`name` is a folder, or a model's name on the Hugging Face hub. That is downloaded only once."""
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights = _first_of(_WEIGHTS, name, download_folder)
        with weights.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        tokenizer = Tokenizer.from_file(_first_of((_TOKENIZER,), name, download_folder))
        tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), None
        self._tokenizer = tokenizer.compile()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def embed(self, text: str) -> NDArray[np.int8]:
        """One text at a time, since a quantized model's result would depend on the others in a batch.

        Whole numbers take a quarter of the room, and their products are exact in whatever order they are summed.
        """
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        inputs = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        outputs = self._session.run(None, {name: np.array([inputs[name]], np.int64) for name in self._inputs})
        vector = outputs[0][0].mean(axis=0)
        scaled: NDArray[np.int8] = np.rint(vector * (127 / abs(vector).max())).astype(np.int8)
        return scaled


def _first_of(files: tuple[str, ...], name: str, download_folder: Path) -> Path:
    if Path(name).is_absolute():
        found = next((Path(name, file) for file in files if Path(name, file).is_file()), None)
    else:
        found = _from_hub(files, name, download_folder)
    if found is None:
        raise FileNotFoundError(f"{name} has no {' or '.join(files)}")
    return found


def _from_hub(files: tuple[str, ...], name: str, folder: Path) -> Path | None:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    for file in files:
        if isinstance(path := try_to_load_from_cache(name, file, cache_dir=folder), str):
            return Path(path)
    for file in files:
        try:
            return Path(hf_hub_download(name, file, cache_dir=folder))
        except RemoteEntryNotFoundError:
            continue
    return None
