"""What the sources that speak HTTP share: retries, conditions and plain words for failures."""

from collections.abc import Callable
from email.utils import parsedate_to_datetime
from operator import attrgetter

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception

from relgrid.errors import RelgridError, Unreachable
from relgrid.settings.locations import without_credentials as without_credentials

ATTEMPTS = 4
FIRST_PAUSE = 0.5
TIMEOUT = (10, 60)
TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})


def conditions(reply: requests.Response) -> dict[str, str]:
    """Return headers that ask for this content only if it has changed."""
    if tag := reply.headers.get("ETag"):
        return {"If-None-Match": tag}
    try:
        modified, sent = (reply.headers[name] for name in ("Last-Modified", "Date"))
        # A date cannot show a second change within its own second.
        settled = parsedate_to_datetime(modified) < parsedate_to_datetime(sent)
    except KeyError, ValueError, TypeError:
        return {}
    return {"If-Modified-Since": modified} if settled else {}


def retrying(failures: Callable[[RetryCallState], int] = attrgetter("attempt_number")) -> Retrying:
    """Return a policy that repeats a request after a transient failure, as late as it is asked to.

    `failures` counts those in a row, for a caller that may make progress between them.
    """

    def pause(state: RetryCallState) -> float:
        reply = getattr(state.outcome and state.outcome.exception(), "response", None)
        asked = "" if reply is None else reply.headers.get("Retry-After", "")
        return min(int(asked), 120) if asked.isdigit() else FIRST_PAUSE * 2 ** (failures(state) - 1)

    return Retrying(
        retry=retry_if_exception(is_transient),
        stop=lambda state: failures(state) >= ATTEMPTS,
        wait=pause,
        reraise=True,
    )


def is_transient(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code in TRANSIENT_STATUSES
    return isinstance(error, requests.RequestException) and not isinstance(error, ValueError)


def failure(error: requests.RequestException, what: str, remedy: str) -> RelgridError:
    """Return the error in a few words. Its own text would repeat the whole URL."""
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
    return (Unreachable if is_transient(error) else RelgridError)(f"{what}: {reason}. {remedy}")
