"""Commands that make bundles and keep the cache."""

from typing import Annotated, Any

lazy from rich.filesize import decimal

from relgrid.research.translation.settings import TranslateSettings
from relgrid.settings.base import cache_root
from relgrid.settings.build import BuildSettings
from relgrid.settings.gathering import gather_settings
from relgrid.settings.serving import RefreshSettings
from relgrid_cli.flags import Main, flag
from relgrid_flows.signatures import takes_settings
lazy from relgrid.building.order import run_build
lazy from relgrid.building.refresh import run_refresh
lazy from relgrid.building.resolve import resolve_build
lazy from relgrid.research.translation.run import run_translation
lazy from relgrid.runtime import cache_upkeep
lazy from relgrid.runtime.cache import Cache
lazy from relgrid.runtime.runner import Runner


@takes_settings(BuildSettings, flag)
def build(*inputs: Annotated[str, Main], **settings: Any) -> None:
    """
    Args:
        inputs: Data files, data set folders, SPLIT=PATH, or a .toml file of settings.
    """
    asked = gather_settings(BuildSettings, settings | {"inputs": inputs})
    print(run_build(resolve_build(asked), Runner()))


def refresh(config: str | None = None, /, *, cache: str | None = None) -> None:
    """
    Args:
        config: The .toml file that names the builds. Default: ./relgrid.toml.
        cache: The cache folder, in place of the file's.
    """
    print(run_refresh(RefreshSettings(config=config, cache=cache), Runner))


@takes_settings(TranslateSettings, flag)
def translate(*inputs: Annotated[str, Main], **settings: Any) -> None:
    """
    Args:
        inputs: Data files, data set folders, or SPLIT=PATH.
    """
    chosen = gather_settings(TranslateSettings, settings | {"inputs": inputs})
    print(run_translation(chosen, Runner()))


def ls(*, cache: str | None = None) -> None:
    """
    Args:
        cache: The cache folder. Default: RELGRID_CACHE, else ./kg_cache.
    """
    root = cache_root(cache)
    print(f"Cache: {root}\n{cache_upkeep.describe(cache_upkeep.list_entries(Cache(root)))}")


def prune(*, cache: str | None = None, old_graphs: bool = False) -> None:
    """
    Args:
        cache: The cache folder. Default: RELGRID_CACHE, else ./kg_cache.
        old_graphs: Also the graphs of replaced, moved or deleted bundles. A copy of such a bundle,
            or a run trained on it, can then no longer link new text.
    """
    removed = cache_upkeep.prune(Cache(cache_root(cache)), old_graphs)
    print(f"Removed {len(removed):,} entries, {decimal(sum(item.size for item in removed))}.")
