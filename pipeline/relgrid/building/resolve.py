"""From the build settings that were asked for to the job that a build carries out."""

from dataclasses import dataclass
from pathlib import Path

from relgrid.errors import RelgridError
from relgrid.inputs.reading import Reading
from relgrid.inputs.splits import language_folders
from relgrid.runtime.remote import Place, place_of
from relgrid.settings.build import BuildSettings, LinkerSettings
from relgrid.settings.encoder import EncoderSettings, FactSettings
from relgrid.settings.links import LanguageSettings
from relgrid.settings.paths import split_input
from relgrid.settings.reading import ReadSettings
from relgrid.text.languages import ENGLISH
from relgrid.text.profiles import profile

SMALL_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDE_MULTILINGUAL = "sentence-transformers/LaBSE"
_OF_THE_SMALL = (
    "ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ka ko ku lt lv mk mn mr ms nb "
    "nl pl pt ro ru sk sl sq sr sv tr uk ur vi"
)


@dataclass(frozen=True)
class BuildJob:
    """Every default is settled here, and no step changes any of it."""

    out: Place
    cache_root: Path
    reading: Reading
    linker: LinkerSettings
    encoder: EncoderSettings | None
    facts: FactSettings | None
    with_graph: bool
    workers: int
    dask: str | None


def resolve_build(asked: BuildSettings) -> BuildJob:
    if not asked.out:
        raise RelgridError("Say where the bundle goes, with --out DIR.")
    out = place_of(asked.out)
    out = out.absolute() if isinstance(out, Path) else out
    if isinstance(out, Path) and asked.cache_root.resolve().is_relative_to(out.resolve()):
        raise RelgridError(
            f"The cache {asked.cache_root} would lie inside the bundle. Pass another --out or "
            "--cache."
        )
    named = _named_languages(asked)
    linker = LinkerSettings(
        **asked.part(LinkerSettings) | {"hypothesis_language": named or ENGLISH}
    )
    reading = Reading(
        asked.inputs,
        asked.narrowed(ReadSettings),
        linker.narrowed(LanguageSettings),
        asked.table_style,
        is_language_named=bool(named),
        allows_any_script=bool(asked.triples),
    )
    encoder = _encoder(asked, linker.foreign)
    facts = _facts(asked, has_encoder=encoder is not None)
    spreading = asked.workers, asked.dask
    return BuildJob(
        out, asked.cache_root, reading, linker, encoder, facts, asked.with_graph, *spreading
    )


def _named_languages(asked: BuildSettings) -> list[str]:
    """Return the hypotheses' languages as the settings name them, or else the inputs' folders."""
    if "hypothesis_language" in asked.model_fields_set:
        return asked.hypothesis_language
    folders = [language_folders(split_input(item)[1]) for item in asked.inputs]
    codes = {code for found in folders for code in found or [ENGLISH]}
    return sorted(codes) if codes - {ENGLISH} else []


def _encoder(asked: BuildSettings, foreign: list[str]) -> EncoderSettings | None:
    """Return the encoder that was named, or else one that knows the languages."""
    name = asked.encoder
    if foreign and "encoder" not in asked.model_fields_set:
        is_known = all(profile(code).code_in(_OF_THE_SMALL.split()) for code in foreign)
        name = SMALL_MULTILINGUAL if is_known else WIDE_MULTILINGUAL
    if name.lower() == "none":
        return None
    return EncoderSettings(**asked.part(EncoderSettings) | {"encoder": name})


def _facts(asked: BuildSettings, has_encoder: bool) -> FactSettings | None:
    if not asked.facts:
        return None
    if not has_encoder and asked.fact_search == "vectors":
        raise RelgridError("--fact-search vectors needs an encoder. Leave out --encoder none.")
    search = asked.fact_search if has_encoder else "words"
    return FactSettings(facts=asked.facts, top_facts=asked.top_facts, fact_search=search)
