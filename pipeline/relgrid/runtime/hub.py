"""Pin a model's name to one revision, without importing torch."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from relgrid.errors import RelgridError
from relgrid.runtime.digests import folder_digest
from relgrid.settings.paths import MODEL_MARKERS, is_model_folder

# Otherwise transformers asks a web service to convert a model that has only pickled weights.
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
# Otherwise the hub's client describes this machine's libraries in each request.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_ENGLISH_VOCABULARIES = {28_996, 30_522, 30_527, 30_528, 32_128, 50_257, 50_265, 50_368, 128_100}
"""The sizes of those of BERT, MPNet, T5, GPT-2, RoBERTa, ModernBERT and DeBERTa."""


@dataclass(frozen=True)
class Pretrained:
    name: str
    revision: str
    """The hub's commit, or the SHA-256 of a folder."""
    folder: Path | None = None

    @property
    def place(self) -> str:
        return str(self.folder or self.name)


def find_model(name: str, revision: str | None = None, flag: str = "--encoder") -> Pretrained:
    """Return the model pinned to a revision, or to its folder's digest.

    A model that was downloaded before needs no network, and so stays on its revision.
    """
    remedy = f"Pass another model's name or folder with {flag}."
    folder = Path(name).expanduser()
    if is_model_folder(folder):
        return Pretrained(folder.resolve().name, folder_digest(folder), folder.absolute())
    if name.startswith((".", "/", "~")):
        raise RelgridError(f"There is no model in the folder {name}. {remedy}")

    from huggingface_hub import errors, hf_hub_download

    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for offline in (True, False):
        for repository in repositories:
            for marker in MODEL_MARKERS:
                try:
                    path = hf_hub_download(
                        repository, marker, revision=revision, local_files_only=offline
                    )
                    return Pretrained(repository, Path(path).parent.name)
                except errors.RemoteEntryNotFoundError:
                    reason = "it has no config.json"
                except errors.LocalEntryNotFoundError:
                    reason = "the hub does not serve it, or cannot be reached"
                except OSError, ValueError:
                    reason = "the hub has no such model or revision, or it is private"
                    break
    raise RelgridError(f"Cannot find the model {name!r}: {reason}. {remedy}")


def local_folder(model: Pretrained) -> Path:
    """Return where the model's files are, as far as they have been downloaded."""
    if model.folder:
        return model.folder
    from huggingface_hub import try_to_load_from_cache

    for marker in MODEL_MARKERS:
        if isinstance(
            path := try_to_load_from_cache(model.name, marker, revision=model.revision), str
        ):
            return Path(path).parent
    return local_folder(find_model(model.name, model.revision))  # As on a new Dask worker.


def is_english_only(model: Pretrained) -> bool:
    """Return whether the model's vocabulary is one of the well-known English ones."""
    path = local_folder(model) / "config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    return config.get("vocab_size") in _ENGLISH_VOCABULARIES or config.get("model_type") == "albert"
