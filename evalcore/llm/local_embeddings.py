"""A sentence-transformer in ONNX form, run in this process."""

import asyncio
import functools
import hashlib
import os
import unicodedata
from pathlib import Path

from evalcore.llm.onnx import quiet_runtime
from evalcore.net.control import Meter
from evalcore.schema.errors import EvalcoreError, UsageError

try:
    import numpy as np
    from tokenizers import Encoding, Tokenizer

    onnxruntime = quiet_runtime()
except ImportError:
    raise UsageError('a local embedding model needs an extra: pip install ".[embeddings]"') from None

_FILES = ("onnx/model.onnx", "tokenizer.json")
_TOKENS_AT_ONCE = 256


class LocalEmbedder:
    """Averages a model's token vectors, over the whole of a long text."""

    def __init__(self, model: Path, tokenizer: Path) -> None:
        options = onnxruntime.SessionOptions()
        # Rows already run side by side.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_TOKENS_AT_ONCE)
        with model.open("rb") as file:
            self._hash = hashlib.file_digest(file, "sha256").hexdigest()

    def identity(self) -> object:
        return self._hash

    def unpriced(self) -> list[str]:
        return []

    async def embed(self, texts: list[str], meter: Meter) -> list[list[float]]:
        return await asyncio.to_thread(lambda: [self._vector(text) for text in texts])

    def _vector(self, text: str) -> list[float]:
        first = self._tokenizer.encode(text)
        pieces = [first, *first.overflowing]
        _require_readable([token for piece in pieces for token in piece.tokens[1:-1]])
        vector: list[float] = np.concatenate([self._token_vectors(piece) for piece in pieces]).mean(axis=0).tolist()
        return vector

    def _token_vectors(self, piece: Encoding) -> np.ndarray:
        given = {"input_ids": piece.ids, "attention_mask": piece.attention_mask, "token_type_ids": piece.type_ids}
        inputs = {wanted.name: np.array([given[wanted.name]], np.int64) for wanted in self._session.get_inputs()}
        return np.asarray(self._session.run(None, inputs)[0][0])


def _require_readable(tokens: list[str]) -> None:
    """An English model sees other scripts as unknown words or loose letters, and finds any two such texts alike."""
    unknown = sum(token in ("[UNK]", "<unk>") for token in tokens)
    pieces = [token.removeprefix("##") for token in tokens]
    loose = sum(
        len(p) == 1 and not p.isascii() and p.isalpha() and "CJK" not in unicodedata.name(p, "") for p in pieces
    )
    if unknown > len(tokens) / 3 or (len(tokens) > 2 and unknown + loose > len(tokens) * 0.6):
        raise EvalcoreError("the local model cannot read this script; use a multilingual one")


@functools.cache
def local_embedder(name: str, base_dir: Path) -> LocalEmbedder:
    """The model in a folder, or the one of that name at Hugging Face, which is downloaded once."""
    folder = base_dir / name
    try:
        return LocalEmbedder(*(folder / file if folder.is_dir() else _from_hub(name, file) for file in _FILES))
    except Exception as error:
        raise UsageError(
            f"local: cannot load `{name}`, which must be a folder or a Hugging Face model with {' and '.join(_FILES)}: "
            + str(error).partition("\n")[0]
        ) from None


def _from_hub(name: str, file: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
