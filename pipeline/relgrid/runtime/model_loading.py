"""Load a pinned model through transformers, with one message for any failure."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

from relgrid.errors import RelgridError
from relgrid.runtime.cache import Cache
from relgrid.runtime.digests import digest
from relgrid.runtime.hub import Pretrained, local_folder


@contextmanager
def loading(
    model: Pretrained, flag: str, trust_remote_code: bool = False
) -> Iterator[dict[str, Any]]:
    """Yield the keywords for loading `model.place`, and turn any failure into one message.

    The hub is not asked once every file is here that an earlier block for this flag needed. For a
    model that is only partly here it must be: a missing modules.json would change the pooling.
    """
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    snapshot, lists = local_folder(model), _file_lists(model)
    key = digest(model.revision, flag)
    needed = lists and lists.recall("loaded", key)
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
    if lists and not whole:
        names = [path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*")]
        with suppress(OSError):
            lists.remember("loaded", key, names)


def _file_lists(model: Pretrained) -> Cache | None:
    """Return where to note the files that a hub's model was loaded with, if that can be written."""
    from huggingface_hub import cached_assets_path

    with suppress(OSError):
        return None if model.folder else Cache(cached_assets_path("relgrid"))
    return None


@contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers' notices.

    transformers reports every new or unused head as a table of weights.
    """
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
