"""Give a command or a flow one keyword parameter for each setting."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field
from pydantic.fields import FieldInfo

from relgrid.settings.base import Settings, Text


def takes_settings[F: Callable[..., Any]](
    kind: type[Settings], annotate: Callable[[str, FieldInfo], Any]
) -> Callable[[F], F]:
    """Replace the function's `**settings`. Each defaults to None, which means "not given"."""

    def decorate(function: F) -> F:
        own = [
            p for p in inspect.signature(function).parameters.values() if p.kind != p.VAR_KEYWORD
        ]
        added = [
            inspect.Parameter(
                name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotate(name, field)
            )
            for name, field in kind.model_fields.items()
            if name not in {parameter.name for parameter in own}
        ]
        function.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        function.__annotations__ = {
            parameter.name: parameter.annotation for parameter in own + added
        }
        return function

    return decorate


def flow_parameter(_name: str, field: FieldInfo) -> Any:
    """Return the type of a flow's parameter for a setting.

    `-p out=2024` arrives as a number, and `-p inputs=data` as a string.
    """
    kind: Any = field.annotation
    if kind == list[str]:
        kind = list[str | int] | str | int
    elif kind in (str, Text | None):
        kind = str | int
    return Annotated[kind | None, Field(description=describe(field))]


def describe(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split())
    default = (
        ",".join(map(str, field.default)) if isinstance(field.default, list) else field.default
    )
    return f"{text} Default: {default}." if field.default else text
