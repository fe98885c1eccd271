"""Commands that make bundles and keep the cache."""

from typing import Annotated, Any

from relgrid import settings as kinds
from relgrid.config import resolve
from relgrid.translation.settings import TranslateSettings
from relgrid_flows.commands.flags import Main, flag
from relgrid_flows.signatures import takes_settings


@takes_settings(kinds.BuildSettings, flag)
def build(*inputs: Annotated[str, Main], **settings: Any) -> None:
    """
    Args:
        inputs: Data files, data set folders, SPLIT=PATH, or a .toml file of settings.
    """
    from relgrid.building.order import run_build
    from relgrid.building.runner import Runner

    print(run_build(resolve(kinds.BuildSettings, settings | {"inputs": inputs}), Runner()))


def refresh(config: str | None = None, /, *, cache: str | None = None) -> None:
    """
    Args:
        config: The .toml file that names the builds. Default: ./relgrid.toml.
        cache: The cache folder, in place of the file's.
    """
    from relgrid.building.refresh import run_refresh
    from relgrid.building.runner import Runner

    print(run_refresh(kinds.RefreshSettings(config=config, cache=cache), Runner))


@takes_settings(TranslateSettings, flag)
def translate(*inputs: Annotated[str, Main], **settings: Any) -> None:
    """
    Args:
        inputs: Data files, data set folders, or SPLIT=PATH.
    """
    chosen = resolve(TranslateSettings, settings | {"inputs": inputs})
    from relgrid.building.runner import Runner
    from relgrid.translation.run import run_translation

    print(run_translation(chosen, Runner()))


def ls(*, cache: str | None = None) -> None:
    """
    Args:
        cache: The cache folder. Default: RELGRID_CACHE, else ./kg_cache.
    """
    from relgrid.cache import Cache, upkeep

    root = kinds.cache_root(cache)
    print(f"Cache: {root}\n{upkeep.describe(upkeep.take_stock(Cache(root)))}")


def prune(*, cache: str | None = None, old_graphs: bool = False) -> None:
    """
    Args:
        cache: The cache folder. Default: RELGRID_CACHE, else ./kg_cache.
        old_graphs: Also the graphs of replaced, moved or deleted bundles. A copy of such a bundle,
            or a run trained on it, can then no longer link new text.
    """
    from rich.filesize import decimal

    from relgrid.cache import Cache, upkeep

    removed = upkeep.prune(Cache(kinds.cache_root(cache)), old_graphs)
    print(f"Removed {len(removed):,} entries, {decimal(sum(item.size for item in removed))}.")
