"""Settle a build's languages before any long work, and the encoder that they need."""

from relgrid.config import split_input
from relgrid.datasets.splits import language_folders
from relgrid.encoding.models import Model, is_english_only
from relgrid.errors import RelgridError
from relgrid.languages.profiles import profile
from relgrid.settings import BuildSettings

SMALL_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIDE_MULTILINGUAL = "sentence-transformers/LaBSE"
_OF_THE_SMALL = (
    "ar bg ca cs da de el es et fa fi fr gl gu he hi hr hu hy id it ka ko ku lt lv mk mn mr ms nb "
    "nl pl pt ro ru sk sl sq sr sv tr uk ur vi"
)


def with_languages(settings: BuildSettings) -> BuildSettings:
    """Unless the settings name them: the languages of the folders, and an encoder for those."""
    if not settings.names_language:
        folders = [language_folders(split_input(item)[1]) for item in settings.inputs]
        codes = {code for found in folders for code in found or ["en"]}
        if codes - {"en"}:
            settings = settings.model_copy(update={"hypothesis_language": sorted(codes)})
    if settings.foreign and "encoder" not in settings.model_fields_set:
        is_known = all(profile(code).code_in(_OF_THE_SMALL.split()) for code in settings.foreign)
        encoder = SMALL_MULTILINGUAL if is_known else WIDE_MULTILINGUAL
        settings = settings.model_copy(update={"encoder": encoder})
    return settings


def check_encoder(model: Model, settings: BuildSettings, strange_script: bool = False) -> None:
    sees_words = settings.vector_text == "sentence" or settings.facts
    if (settings.foreign or strange_script) and sees_words and is_english_only(model):
        raise RelgridError(
            f"{model.name} knows only English, and the sentences would have other words. Name the "
            "language with --hypothesis-language and leave out --encoder, or pass a multilingual "
            "one."
        )
