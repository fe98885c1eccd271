"""Pin an encoder's name to one revision, without importing torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relgrid.bundle.manifest import folder_digest
from relgrid.cache import Cache, digest
from relgrid.errors import RelgridError

_MARKERS = ("config.json", "modules.json")
_ENGLISH_VOCABULARIES = {28_996, 30_522, 30_527, 30_528, 32_128, 50_257, 50_265, 50_368, 128_100}
"""The sizes of those of BERT, MPNet, T5, GPT-2, RoBERTa, ModernBERT and DeBERTa."""


@dataclass(frozen=True)
class Model:
    name: str
    revision: str
    """The hub's commit, or the SHA-256 of a folder."""
    folder: Path | None = None

    @property
    def place(self) -> str:
        return str(self.folder or self.name)


def find_model(name: str, revision: str | None = None, flag: str = "--encoder") -> Model:
    """A model that was downloaded before needs no network, and so stays on its revision."""
    way_out = f"Pass another model's name or folder with {flag}."
    folder = Path(name).expanduser()
    if any((folder / marker).is_file() for marker in _MARKERS):
        return Model(folder.resolve().name, folder_digest(folder), folder.absolute())
    if name.startswith((".", "/", "~")):
        raise RelgridError(f"There is no model in the folder {name}. {way_out}")

    from huggingface_hub import errors, hf_hub_download

    repositories = [name] if "/" in name else [f"sentence-transformers/{name}", name]
    for offline in (True, False):
        for repository in repositories:
            for marker in _MARKERS:
                try:
                    path = hf_hub_download(
                        repository, marker, revision=revision, local_files_only=offline
                    )
                    return Model(repository, Path(path).parent.name)
                except errors.RemoteEntryNotFoundError:
                    reason = "it has no config.json"
                except errors.LocalEntryNotFoundError:
                    reason = "the hub does not serve it, or cannot be reached"
                except (OSError, ValueError):
                    reason = "the hub has no such model or revision, or it is private"
                    break
    raise RelgridError(f"Cannot find the model {name!r}: {reason}. {way_out}")


@contextmanager
def loading(model: Model, flag: str, trust_remote_code: bool = False) -> Iterator[dict[str, Any]]:
    """Yields the keywords for loading `model.place`, and turns any failure into one message.

    The hub is not asked once every file is here that an earlier block for this flag needed. For a
    model that is only partly here it must be: a missing modules.json would change the pooling.
    """
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    snapshot, lists = local_folder(model), Cache(_repository(model) / ".relgrid")
    key = digest(model.revision, flag)
    needed = None if model.folder else lists.recall("loaded", key)
    whole = bool(needed and all((snapshot / name).exists() for name in needed))
    try:
        # An encoder's missing weights are worth hearing of. Other models get new heads by design.
        with nullcontext() if flag == "--encoder" else quietly():
            yield {
                "revision": None if model.folder else model.revision,
                "trust_remote_code": trust_remote_code,
                "local_files_only": whole and not trust_remote_code,
            }
    except RelgridError:
        raise
    except Exception as error:  # Each library on the way has error classes of its own.
        remedy = f"Check its files, or choose another {flag}."
        if "trust_remote_code" in str(error):
            remedy = "It runs code of its own: pass --trust-remote-code if you trust that."
        elif "safetensors" in str(error):
            remedy = "Pickled weights are not read: pass a folder or revision with safetensors."
        reason = str(error).strip().partition("\n")[0][:300]
        raise RelgridError(f"Cannot load the model {model.name}: {reason} {remedy}") from None
    if not (whole or model.folder):
        names = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*")]
        with suppress(OSError):
            lists.remember("loaded", key, names)


@contextmanager
def quietly() -> Iterator[None]:
    """transformers reports every new or unused head as a table of weights."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)


def local_folder(model: Model) -> Path:
    """Where its files are, as far as they have been downloaded."""
    return model.folder or _repository(model) / "snapshots" / model.revision


def _repository(model: Model) -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, f"models--{model.name.replace('/', '--')}")


def is_english_only(model: Model) -> bool:
    """As far as its vocabulary is one of the well-known English ones."""
    path = local_folder(model) / "config.json"
    config = json.loads(path.read_bytes()) if path.exists() else {}
    return config.get("vocab_size") in _ENGLISH_VOCABULARIES or config.get("model_type") == "albert"
