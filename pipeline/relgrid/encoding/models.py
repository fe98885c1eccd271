"""Pin an encoder's name to one revision, without importing torch."""

from dataclasses import dataclass
from pathlib import Path

from relgrid.bundle.manifest import folder_digest
from relgrid.errors import RelgridError

_MARKERS = ("config.json", "modules.json")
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
