"""Prints docs/settings.md from the settings' own descriptions. `make docs` runs it."""

from typing import Literal, get_args, get_origin

from relgrid.research.probing.settings import InduceSettings, ProbeSettings
from relgrid.research.translation.settings import TranslateSettings
from relgrid.settings.build import BuildSettings
from relgrid.settings.training import GridSettings, PredictSettings, TrainSettings

COMMANDS = {
    "build": BuildSettings,
    "train": TrainSettings,
    "grid": GridSettings,
    "predict": PredictSettings,
    "translate": TranslateSettings,
    "probe": ProbeSettings,
    "induce": InduceSettings,
}
POSITIONAL = ("inputs", "bundle", "source")
INTRODUCTION = """# Settings

A setting has one name everywhere: `--top-rows 4` is `top_rows = 4` in a TOML file, `top_rows=4` in
Python, and `-p top_rows=4` for a deployment. `explain` and `Linker` take the graph, language and
link settings of `build`. A served file has [a few more keys](prefect.md#config).
"""


def row(name, field):
    default = ",".join(map(str, field.default)) if type(field.default) is list else field.default
    text = " ".join(field.description.split())
    if get_origin(field.annotation) is Literal:
        text += f" One of: {', '.join(get_args(field.annotation))}."
    shown = "" if default in (None, "", {}) or default is False else f"`{default}`"
    return f"| `--{name.replace('_', '-')}` | {shown} | {text} |"


def page():
    lines, first_in = [INTRODUCTION], {}
    for command, kind in COMMANDS.items():
        rows = {
            name: row(name, field)
            for name, field in kind.model_fields.items()
            if name not in (*POSITIONAL, "variants")
        }
        lines += [f"## relgrid {command}\n", "| Flag | Default | Meaning |", "|---|---|---|"]
        shared = {}
        for name, text in rows.items():
            if (earlier := first_in.setdefault(text, command)) == command:
                lines.append(text)
            elif command != "grid" or name not in ("model", "seed"):
                shared.setdefault(earlier, []).append(f"`--{name.replace('_', '-')}`")
        lines += [f"\nAs for `{other}`: {', '.join(flags)}." for other, flags in shared.items()]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
