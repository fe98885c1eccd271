"""Pin an encoder's name to one revision, without importing torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from relgrid.bundle.manifest import folder_digest
from relgrid.cache import Cache
from relgrid.errors import RelgridError

_MARKERS = ("config.json", "modules.json")
_ENGLISH_VOCABULARIES = {28_996, 30_522, 30_527, 30_528, 32_128, 50_257, 50_265, 50_368, 128_100}
"""The sizes of those of BERT, MPNet, T5, GPT-2, RoBERTa, ModernBERT and DeBERTa."""
_WAY_OUT = "Pass a sentence-transformers model's name or folder with --encoder, or --encoder none."


@dataclass(frozen=True)
class Model:
    name: str
    revision: str
    """The hub's commit, or the SHA-256 of a folder."""
    folder: Path | None = None


def find_model(name: str, revision: str | None = None) -> Model:
    """A model that was downloaded before needs no network, and so stays on its revision."""
    folder = Path(name).expanduser()
    if any((folder / marker).is_file() for marker in _MARKERS):
        return Model(folder.resolve().name, folder_digest(folder), folder.absolute())
    if name.startswith((".", "/", "~")):
        raise RelgridError(f"There is no model in the folder {name}. {_WAY_OUT}")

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
    raise RelgridError(f"Cannot find the model {name!r}: {reason}. {_WAY_OUT}")


@contextmanager
def downloaded(model: Model) -> Iterator[bool]:
    """Yields whether every file is here that an earlier block needed to load the model.

    Loading would otherwise ask the hub for each optional file. Being offline for a model that is
    only partly here is no remedy: a missing modules.json would silently change the pooling.
    """
    if model.folder:
        yield True
        return
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE, f"models--{model.name.replace('/', '--')}")
    snapshot, lists = repository / "snapshots" / model.revision, Cache(repository / ".relgrid")
    needed = lists.recall("loaded", model.revision)
    whole = bool(needed) and all((snapshot / name).exists() for name in needed)
    yield whole
    if not whole:
        names = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*")]
        with suppress(OSError):
            lists.remember("loaded", model.revision, names)


def _config_file(model: Model) -> Path | None:
    if model.folder:
        return next(model.folder.glob("config.json"), None)
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(model.name, "config.json", revision=model.revision)
    return Path(found) if isinstance(found, str) else None


def is_english_only(model: Model) -> bool:
    """As far as its vocabulary is one of the well-known English ones."""
    config = json.loads(path.read_bytes()) if (path := _config_file(model)) else {}
    return config.get("vocab_size") in _ENGLISH_VOCABULARIES or config.get("model_type") == "albert"
