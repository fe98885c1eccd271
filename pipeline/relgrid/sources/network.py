"""What the sources that speak HTTP share: retries, conditions and plain words for failures."""

from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import requests

from relgrid.errors import RelgridError, Unreachable

ATTEMPTS = 4
FIRST_PAUSE = 0.5
TIMEOUT = (10, 60)
PASSING_STATUSES = frozenset({408, 429, 500, 502, 503, 504})


def public(url: str) -> str:
    """A URL without the password or signature that it may carry."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def conditions(reply: requests.Response) -> dict[str, str]:
    """Headers that ask for this content only if it has changed."""
    if tag := reply.headers.get("ETag"):
        return {"If-None-Match": tag}
    try:
        modified, sent = (reply.headers[name] for name in ("Last-Modified", "Date"))
        # A date cannot show a second change within its own second.
        settled = parsedate_to_datetime(modified) < parsedate_to_datetime(sent)
    except (KeyError, ValueError, TypeError):
        return {}
    return {"If-Modified-Since": modified} if settled else {}


def pause(failures: int) -> float:
    return FIRST_PAUSE * 2 ** (failures - 1)


def may_pass(error: requests.RequestException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in PASSING_STATUSES
    return not isinstance(error, ValueError)


def failure(error: requests.RequestException, what: str, remedy: str) -> RelgridError:
    """The error in a few words. Its own text would repeat the whole URL."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        reason = f"the server answered {error.response.status_code} {error.response.reason}"
    elif isinstance(error, requests.exceptions.ChunkedEncodingError):
        reason = "the transfer broke off before the end"
    elif isinstance(error, requests.exceptions.SSLError):
        reason = "the server's certificate was not accepted"
    elif isinstance(error, requests.ConnectionError | requests.Timeout):
        reason = "the host cannot be reached or does not answer"
    elif isinstance(error, requests.JSONDecodeError):
        reason = "the reply is not JSON"
    else:
        reason = type(error).__name__
    return (Unreachable if may_pass(error) else RelgridError)(f"{what}: {reason}. {remedy}")
