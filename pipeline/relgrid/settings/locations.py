"""Paths and addresses as users write them. This module needs only the standard library."""

import os
import re
from pathlib import Path

_ADDRESS = re.compile(r"(?:[a-z][a-z0-9+.-]*::)*[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# A password may hold a slash. A port or the "::" of a chain starts none.
USER = re.compile(r"(?<=://)(?:[^/?]*|[^/:@\[]*:(?!:|\d+[/?])[^@]*)@")


def is_address(location: str) -> bool:
    """Return whether fsspec would open this, as with s3://..., https://... or zip://...::s3://..."""
    return bool(_ADDRESS.match(location))


def without_credentials(location: str) -> str:
    """Return an address without the password or signature that it may carry. A path stays whole."""
    if not is_address(location):
        return location
    return re.split(r"[?#]", USER.sub("", location))[0]


def cache_root(chosen: str | os.PathLike[str] | None) -> Path:
    return Path(chosen or os.environ.get("RELGRID_CACHE") or "kg_cache").expanduser().absolute()
