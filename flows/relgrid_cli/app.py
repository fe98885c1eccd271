"""The `relgrid` command. Help imports no command, and a user's mistake ends as one message."""

import io
import os
import sys
from importlib.metadata import version

from cyclopts import App, Group, Parameter

from relgrid.errors import RelgridError, system_error
from relgrid.runtime.collector import collect_rarely
lazy from relgrid.runtime.progress import show_log

# By heading, the main job first: the command's words, its module, and its summary.
COMMANDS = {
    "Build": [
        ("build", "building", "Link and encode pairs into a bundle."),
        ("refresh", "building", "Rebuild a configuration's bundles whose sources have changed."),
        ("translate", "building", "Translate hypotheses, and score each by translating it back."),
        ("cache ls", "building", "Show what the cache holds, and what pruning would free."),
        ("cache prune", "building", "Remove what the latest build of no existing bundle used."),
    ],
    "Look": [
        ("explain", "looking", "Print the links of one pair, with their sentences."),
        ("report", "looking", "Write one HTML page about a bundle's coverage and examples."),
        ("audit", "looking", "Tell how much of a data set can be solved without reading it."),
        ("verify", "looking", "Check every file of a bundle against its digest."),
    ],
    "Train": [
        ("train", "training", "Train a model on a bundle, or resume its training."),
        ("predict", "training", "Link and label new pairs with one run or several."),
        ("grid", "training", "Train and compare models, backbones, fractions and seeds."),
        ("compare", "training", "Show how often two runs give the same answers."),
        ("markers mine", "markers", "Find the pairs of clauses that a discourse marker joins."),
    ],
    "Ask a language model": [
        ("probe", "probing", "Measure which facts a model knows, and find its best prompts."),
        ("induce", "probing", "Learn a relation from known pairs, and write new ones."),
    ],
    "Prefect": [
        ("up", "serving", "Start a Prefect server and serve the deployments, until stopped."),
        ("run", "serving", "Run a deployment that `relgrid up` serves, such as build-kg."),
    ],
}
_PARENTS = {"cache": "Show and free the cache's space.", "markers": "Mine discourse markers."}


def _make_app() -> App:
    app = App(
        name="relgrid",
        help="Text pairs and knowledge graphs in, Parquet relation tensors out.\n\n"
        "Start with: relgrid build pairs.csv --out bundle",
        version=lambda: version("relgrid"),
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False),
        result_action="return_value",
    )
    for heading, commands in COMMANDS.items():
        group = Group.create_ordered(heading)
        for place, (words, module, summary) in enumerate(commands):
            parent, _, name = words.rpartition(" ")
            if parent and parent not in app:
                app.command(App(name=parent, help=_PARENTS[parent], group=group, sort_key=place))
            path = f"relgrid_cli.commands.{module}:{name}"
            if parent:
                app[parent].command(path, name=name, help=summary)
            else:
                app.command(path, name=name, help=summary, group=group, sort_key=place)
    app["--help"].group = app["--version"].group = Group.create_ordered("About")
    return app


app = _make_app()


def main() -> None:
    collect_rarely()
    show_log()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except RelgridError as error:
        sys.exit(f"Error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"Error: {system_error(error)}")
