"""Settings as flags, in the groups that a command's help shows."""

from collections.abc import Callable
from typing import Annotated, Any

from cyclopts import Group, Parameter
from pydantic.fields import FieldInfo

from relgrid.settings.base import Settings
from relgrid.settings.encoder import EncoderSettings, FactSettings
from relgrid.settings.links import LanguageSettings, LinkSettings
from relgrid.settings.reading import ReadSettings
from relgrid.settings.sources import SourceSettings
from relgrid_flows.signatures import describe

_MAIN = Group.create_ordered("Main")
Main = Parameter(group=_MAIN)
Json = Annotated[bool, Main, Parameter(name="--json")]


def flags_by(**headings: type[Settings]) -> Callable[[str, FieldInfo], Any]:
    """Return a maker of flags that groups them under headings.

    A flag stands under the first heading whose settings have it, else under Main.
    """
    groups = {kind: Group.create_ordered(heading) for heading, kind in headings.items()}

    def flag(name: str, field: FieldInfo) -> Any:
        group = next((group for kind, group in groups.items() if name in kind.model_fields), _MAIN)
        return Annotated[field.annotation | None, Parameter(help=describe(field), group=group)]  # type: ignore[operator]

    return flag


flag = flags_by(
    Graphs=SourceSettings,
    Languages=LanguageSettings,
    Links=LinkSettings,
    Reading=ReadSettings,
    Facts=FactSettings,
    Encoder=EncoderSettings,
)
