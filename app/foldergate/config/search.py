"""The settings of ranked search."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from foldergate.config.values import Section, absolute


def _model(name: str) -> str:
    if not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
        raise ValueError("this needs Foldergate's optional part `embeddings`, as in: pip install '.[embeddings]'")
    return str(absolute(Path(name))) if name.startswith(("/", ".", "~")) else name


class SearchSettings(Section):
    # A model's name on the Hugging Face hub, or the path of its folder, which starts with /, . or ~.
    embedding_model: Annotated[str, AfterValidator(_model)] | None = None
