"""Which settings each model uses, so that none is ignored without a word."""

import logging
from collections.abc import Mapping
from typing import Any

from relgrid.errors import RelgridError
from relgrid.settings.training import TrainSettings

_WITH_LSTM = ("trans-kblstm", "dman", "sentence-encoder")
_WITH_BACKBONE = (
    "trans-kblstm", "transformer", "linked-transformer", "tok-ktrans", "kg-explicit", "cat", "att",
)  # fmt: skip
_LINK_CONTROLS = {
    "random": ("trans-kblstm", "dman"),
    **dict.fromkeys(("shuffled", "no-comparisons"), ("linked-transformer",)),
}
"""The values of --links that only some of its models take."""
_INPUTS = {
    "word_vectors": _WITH_LSTM,
    "marker_run": ("dman", "sentence-encoder"),
    "links": ("trans-kblstm", "dman", "linked-transformer"),
    "no_mix_skip": ("trans-kblstm",),
    "fact_encoder": ("att",),
    **dict.fromkeys(("wordnet", "sense_encoder"), ("kg-explicit",)),
    **dict.fromkeys(("use_facts", "max_facts"), ("cat", "att")),
    **dict.fromkeys(("freeze", "backbone_labels"), _WITH_BACKBONE),
}
"""The models that use each. Without it, a run would be another experiment than its user meant."""
_SIZES = {
    **dict.fromkeys(("lstm_size", "dropout"), _WITH_LSTM),
    **dict.fromkeys(("backbone_rate", "backbone_dropout", "head_dropout"), _WITH_BACKBONE),
    **dict.fromkeys(("backbone", "backbone_revision", "max_length"), _WITH_BACKBONE + _WITH_LSTM),
}
"""These describe a part, and are harmless to a model that lacks the part."""
log = logging.getLogger("relgrid")


def unused_settings(values: Mapping[str, Any]) -> dict[str, str]:
    """Return the settings that have no effect beside these values, each with what it needs."""
    users = _INPUTS | _SIZES | {"links": _LINK_CONTROLS.get(values["links"], _INPUTS["links"])}
    unused = {
        name: f"--model {' or '.join(dict.fromkeys(models))}"
        for name, models in users.items()
        if values["model"] not in models
    }
    return unused if values["freeze"] == "tuned" else unused | {"tuning_epochs": "--freeze tuned"}


def check_all_used(settings: TrainSettings, given: set[str]) -> None:
    """Refuse an input that the model would not read, and warn of a size that it would not."""
    for name, needs in unused_settings(settings.model_dump()).items():
        if name in given and getattr(settings, name) != TrainSettings.model_fields[name].default:
            problem = f"--{name.replace('_', '-')} has no effect on this run: it needs {needs}."
            if name in _INPUTS:
                raise RelgridError(f"{problem} Leave it out, or choose such a model.")
            log.warning(problem)
