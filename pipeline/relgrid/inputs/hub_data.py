"""A data set on the Hugging Face Hub: its files by split, and its labels' names."""

import glob
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from relgrid.errors import RelgridError, Unreachable
from relgrid.inputs.formats.parquet import has_class_names
from relgrid.inputs.formats.records import READERS, data_files
from relgrid.inputs.label_files import label_file_names
from relgrid.runtime import hub  # noqa: F401 (switches the hub's telemetry off)

_ADDRESS = re.compile(
    r"hf://datasets/([^/@]+(?:/[^/@]+)?)(?:@(refs/convert/\w+|refs/pr/\d+|[^/]+))?(?:/(.*))?"
)
_PAGE = re.compile(r"https://(?:huggingface\.co|hf\.co)/datasets/([^/?#]+/[^/?#]+)/?")
_CARD = "README.md"


class HubAddress(NamedTuple):
    repository: str
    revision: str | None
    part: str
    """The name of a configuration, or the path of a file or folder."""

    def __str__(self) -> str:
        return f"hf://datasets/{self.repository}"


class HubFile(NamedTuple):
    split: str | None
    path: Path
    """A file or, where the card names no files, a folder."""
    address: str
    class_names: Mapping[str, Sequence[str]]


def hub_address(location: str) -> HubAddress | None:
    """Return the parts of hf://datasets/OWNER/NAME[@REVISION][/PART], or of a data set's page."""
    if found := _ADDRESS.fullmatch(location):
        return HubAddress(found[1], found[2] and unquote(found[2]), (found[3] or "").strip("/"))
    page = _PAGE.fullmatch(location)
    return HubAddress(page[1], None, "") if page else None


def fetch_data_set(address: HubAddress) -> list[HubFile]:
    """Download one configuration's files into the hub's cache. No code of the data set is run."""
    root = _download(address, [_CARD])
    # The card and the files must be of one commit.
    address, card = address._replace(revision=root.name), _card(root / _CARD, address)
    config = _config(card, address)
    found: Sequence[tuple[str | None, Path]]
    if config and (patterns := list(_patterns(config))):
        _download(address, [pattern.replace("**/", "*") for _, pattern in patterns])
        found = [
            (split, path)
            for split, pattern in patterns
            for path in data_files(root.glob(re.sub(r"\*\*$", "**/*", pattern)))
        ]
    else:
        found = _by_names(address, root, config.get("data_dir", "") if config else address.part)
    if not found:
        names = ", ".join(str(config.get("config_name")) for config in _listed(card, "configs"))
        raise RelgridError(
            f"{address}/{address.part} has no data files. "
            + (f"Its configurations are: {names}." if names else "")
            + " If a script makes its data, add @refs/convert/parquet to its name."
        )
    classes = _class_names(card, (config or _config_of(card, address.part)).get("config_name"))
    return [
        HubFile(
            split,
            path,
            f"{address}/{path.relative_to(root).as_posix()}".removesuffix("/."),
            {} if has_class_names(path) else classes,
        )
        for split, path in found
    ]


def _download(address: HubAddress, patterns: list[str]) -> Path:
    from huggingface_hub import errors, snapshot_download

    try:
        return Path(
            snapshot_download(
                address.repository,
                repo_type="dataset",
                revision=address.revision,
                allow_patterns=patterns,
            )
        )
    except errors.LocalEntryNotFoundError:
        reason = "the hub does not serve it, or cannot be reached"
    except errors.HfHubHTTPError, ValueError:
        reason = "the hub has no such data set or revision, or it needs `hf auth login`"
    except Exception as error:
        # Each release of the hub's client has its own HTTP library.
        if not type(error).__module__.startswith("httpx"):
            raise
        raise Unreachable(f"Cannot fetch {address}: the connection failed. Try again.") from None
    raise RelgridError(f"Cannot fetch {address}: {reason}. Check the address, or pass its files.")


def _card(path: Path, address: HubAddress) -> dict[str, Any]:
    from huggingface_hub.repocard import metadata_load
    from yaml import YAMLError  # type: ignore[import-untyped, unused-ignore]

    try:
        return (path.is_file() and metadata_load(path)) or {}
    except YAMLError, ValueError:
        raise RelgridError(
            f"The card of {address} cannot be read. Download its files, and pass those."
        ) from None


def _listed(values: Mapping[str, Any], key: str) -> list[Any]:
    value = values.get(key) or []
    return value if isinstance(value, list) else [value]


def _config(card: Mapping[str, Any], address: HubAddress) -> dict[str, Any] | None:
    """Return the configuration that the address names, or else the default one."""
    configs = {
        str(config.get("config_name", "default")): config
        for config in _listed(card, "configs")
        if isinstance(config, dict)
    }
    if address.part or not configs:
        return configs.get(address.part)
    marked = [config for config in configs.values() if config.get("default")]
    if len(configs) > 1 and not marked and "default" not in configs:
        raise RelgridError(
            f"{address} has the configurations {', '.join(configs)}. Name one, as in "
            f"{address}/{next(iter(configs))}."
        )
    return marked[0] if marked else configs.get("default") or next(iter(configs.values()))


def _config_of(card: Mapping[str, Any], file: str) -> dict[str, Any]:
    """Return the configuration that has this file, or an empty one."""
    configs = (config for config in _listed(card, "configs") if isinstance(config, dict))
    return next((c for c in configs if any(fnmatch(file, p) for _, p in _patterns(c))), {})


def _patterns(config: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each split with a pattern of its files. Files that have no split are train."""
    for entry in _listed(config, "data_files"):
        listed = entry if isinstance(entry, dict) else {"split": "train", "path": entry}
        for pattern in _listed(listed, "path"):
            if _is_inside(path := Path(config.get("data_dir") or "", str(pattern))):
                yield str(listed.get("split", "train")), path.as_posix()


def _by_names(address: HubAddress, root: Path, part: str) -> list[tuple[None, Path]]:
    """Return the file or folder of a data set whose splits only their names tell."""
    if not _is_inside(Path(part)):
        return []
    start = f"{glob.escape(part)}/" if part else ""
    patterns = [f"{start}*{suffix}{gz}" for suffix in (*READERS, ".lst") for gz in ("", ".gz")]
    if part:
        beside = [Path(part).with_name(name) for name in label_file_names(Path(part))]
        patterns += [glob.escape(path.as_posix()) for path in (Path(part), *beside)]
    _download(address, patterns)
    place = root / part
    return [(None, place)] if place.is_file() or data_files(place.rglob("*")) else []


def _is_inside(path: Path) -> bool:
    return not path.is_absolute() and ".." not in path.parts


def _class_names(card: Mapping[str, Any], config: str | None) -> dict[str, list[str]]:
    """Return the names of each column's classes, as the card's `dataset_info` has them."""
    infos = [info for info in _listed(card, "dataset_info") if isinstance(info, dict)]
    classes = {}
    for info in infos:
        if len(infos) == 1 or info.get("config_name", "default") == (config or "default"):
            for feature in _listed(info, "features"):
                match feature:
                    case {"name": name, "dtype": {"class_label": {"names": list(names)}}}:
                        classes[name] = list(map(str, names))
                    case {"name": name, "dtype": {"class_label": {"names": dict(names)}}}:
                        classes[name] = [str(names[key]) for key in sorted(names, key=int)]
    return classes
