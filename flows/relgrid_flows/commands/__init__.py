"""The commands. Each imports what it needs when it runs, so that the others start quickly."""

from importlib.metadata import version
from typing import Annotated, Any

from cyclopts import App, Group, Parameter
from pydantic.fields import FieldInfo

from relgrid import settings as kinds
from relgrid_flows.signatures import describe

app = App(
    name="relgrid",
    help="Text pairs and knowledge graphs in, Parquet relation tensors out.",
    version=lambda: version("relgrid"),
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
)
BUILDING, LOOKING, TRAINING, PREFECT = (
    Group.create_ordered(name) for name in ("Build", "Look", "Train", "Prefect")
)
_MAIN = Group.create_ordered("Main")
_GROUPS: dict[type[kinds.Settings], Group] = {
    kinds.SourceSettings: Group.create_ordered("Graphs"),
    kinds.LanguageSettings: Group.create_ordered("Languages"),
    kinds.LinkSettings: Group.create_ordered("Links"),
    kinds.ReadSettings: Group.create_ordered("Reading"),
    kinds.FactSettings: Group.create_ordered("Facts"),
    kinds.EncoderSettings: Group.create_ordered("Encoder"),
}
Main = Parameter(group=_MAIN)


def flag(name: str, field: FieldInfo) -> Any:
    group = next((group for kind, group in _GROUPS.items() if name in kind.model_fields), _MAIN)
    return Annotated[field.annotation | None, Parameter(help=describe(field), group=group)]  # type: ignore[operator]
