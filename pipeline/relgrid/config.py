"""Settings from flags, keywords and TOML files, checked and with their paths anchored."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from relgrid.errors import RelgridError
from relgrid.settings import BuildFlowSettings, ServeSettings, Settings, as_texts

DEFAULT = Path("relgrid.toml")
PAPER = {
    "method": "paper",
    "vector_text": "phrase",
    "encoder": "sentence-transformers/all-mpnet-base-v2",
    "top_rows": 4,
}
_PATHS = {
    "inputs", "out", "conceptnet", "wordnet", "triples", "omw", "facts", "templates", "cache",
    "tables", "builds", "config", "train", "bundle", "word_vectors", "reasoning",
    "marker_run",
}  # fmt: skip
_MODELS = {"encoder", "backbone", "backbones", "sense_encoder", "fact_encoder", "model", "scorer"}
"""These hold a path if there is such a folder, and else a name on the hub."""
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|\?[^\s'\"]*=[^\s'\"]*")
_KEYWORDS = ("none", "official", "builtin", "api")

S = TypeVar("S", bound=Settings)


class _BuildFile(ServeSettings, BuildFlowSettings):
    pass


def resolve(kind: type[S], given: Mapping[str, Any]) -> S:
    """Settings from what was given, over any .toml among the inputs, over the preset."""
    values = {name: value for name, value in given.items() if value is not None}
    if "inputs" in values:
        inputs: list[str] = []
        from_files: dict[str, Any] = {}
        for item in as_texts(values["inputs"]):
            if names_config(item):
                from_files |= only(kind, read_config(Path(item)))
                inputs += from_files.pop("inputs", [])
            else:
                inputs.append(item)
        values = from_files | values | {"inputs": inputs}
    if values.get("preset") == "paper":
        values = only(kind, PAPER) | values
    return validate(kind, values)


def names_config(inputs: Any) -> bool:
    return any(str(item).lower().endswith(".toml") for item in as_texts(inputs))


def only(kind: type[Settings], values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in kind.model_fields}


def read_config(path: Path) -> dict[str, Any]:
    """What a build's TOML file sets, with its paths made absolute."""
    return read_settings(_BuildFile, path)


def read_settings(kind: type[Settings], path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise RelgridError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise RelgridError(f"{path} is not valid UTF-8 TOML: {error}.") from None
    values = anchor_paths(document, path.expanduser().absolute().parent)
    return validate(kind, values, f"{path}: ").model_dump(exclude_unset=True)


def anchor_paths(values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings, spelled as in Python, with each relative path taken from `folder`."""

    def anchor(name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [anchor(name, item) for item in value]
        if isinstance(value, dict):
            return (
                {variant: anchor("", table) for variant, table in value.items()}
                if name == "variants"
                else anchor_paths(value, folder)
            )
        if name in _PATHS and type(value) in (str, int) and value != "":
            return _anchor(str(value), folder, name == "inputs")
        is_folder = name in _MODELS and any(
            (folder / str(value) / file).is_file() for file in ("config.json", "modules.json")
        )
        return str(folder / str(value)) if is_folder else value

    named = {name.lower().replace("-", "_"): value for name, value in values.items()}
    return {name: anchor(name, value) for name, value in named.items()}


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def split_input(item: str, folder: Path = Path()) -> tuple[str | None, Path]:
    """`dev=pairs.csv` -> ("dev", pairs.csv). A path that exists is never split."""
    name, equals, rest = item.partition("=")
    if not (equals and name) or "/" in name or (folder / item).exists():
        return None, folder / Path(item).expanduser()
    return name, folder / Path(rest).expanduser()


def _anchor(location: str, folder: Path, may_name_split: bool) -> str:
    if location.lower() in _KEYWORDS or is_url(location):
        return location
    if not may_name_split:
        return str(folder / Path(location).expanduser())
    name, path = split_input(location, folder)
    return f"{name}={path}" if name else str(path)


def validate(kind: type[S], values: Mapping[str, Any], where: str = "") -> S:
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


def find_config(given: str | Path | None) -> Path | None:
    return Path(given or DEFAULT).expanduser().absolute() if given or DEFAULT.exists() else None
