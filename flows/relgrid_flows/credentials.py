"""A URL's password or token goes to a Secret block, and not into parameters that the UI shows."""

import hashlib
from collections.abc import Callable
from typing import Any

from prefect.blocks.system import Secret

from relgrid.errors import RelgridError
from relgrid.settings.locations import is_address, without_credentials

_MARK = "#secret="


def conceal[T](parameters: T) -> T:
    """Return the parameters with a block's name in place of each URL's user and query."""
    return _map_urls(parameters, _store)


def reveal[T](parameters: T) -> T:
    return _map_urls(parameters, _load)


def _store(url: str) -> str:
    if without_credentials(url) == url.partition("#sha256=")[0] or _MARK in url:
        return url
    # One block for one URL, under a name from which a password cannot be guessed quickly.
    name = hashlib.scrypt(
        url.encode(), salt=without_credentials(url).encode(), n=2**14, r=8, p=1, dklen=12
    ).hex()
    Secret(value=url).save(f"relgrid-{name}", overwrite=True, _sync=True)  # type: ignore
    return f"{without_credentials(url)}{_MARK}{name}"


def _load(url: str) -> str:
    address, _, name = url.partition(_MARK)
    if not name:
        return url
    try:
        return Secret.load(f"relgrid-{name}", _sync=True).get()  # type: ignore
    except ValueError:
        raise RelgridError(f"The secret of {address} was deleted. Pass its URL again.") from None


def _map_urls(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _map_urls(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [_map_urls(item, change) for item in value]
    if not isinstance(value, str):
        return value
    if is_address(value):
        return change(value)
    split, _, url = value.partition("=")
    return f"{split}={change(url)}" if is_address(url) else value
