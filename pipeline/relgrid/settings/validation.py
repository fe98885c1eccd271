"""Settings from plain values, with a message for the first that is wrong."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from relgrid.errors import RelgridError
from relgrid.settings.base import (
    Settings,
)
from relgrid.settings.locations import USER

_CREDENTIALS = re.compile(rf"""{USER.pattern}|\?[^\s'"]*=[^\s'"]*""")


def only(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in kind.model_fields}


def validate[S: Settings](kind: type[S], values: Mapping[str, Any], where: str = "") -> S:
    try:
        return kind(**values)
    except ValidationError as error:
        problem = error.errors()[0]
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(name, kind.model_fields, 1)
        hint = f"Did you mean {close[0]!r}?" if close else "The command's --help lists them."
        raise RelgridError(f"{where}there is no setting {name!r}. {hint}")
    raise RelgridError(
        f"{where}{name} cannot be {_CREDENTIALS.sub('', repr(problem['input']))}. {problem['msg']}."
    )
