"""The flow `build-kg`: the steps of `relgrid build`, each shard a task."""

import logging
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from prefect import flow, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed, State
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field
from pydantic.fields import FieldInfo

from relgrid.building.order import run_build
from relgrid.building.runner import MAX_THREADS, Runner, T
from relgrid.errors import RelgridError
from relgrid.settings import BuildSettings, Text, resolve
from relgrid_flows.signatures import describe, takes_settings


# relgrid's cache is keyed by content. Prefect's would key on the paths' names.
@task(cache_policy=NO_CACHE, persist_result=False)
def _step(job: Any) -> Any:
    return job()


class TaskRunner(Runner):
    def execute(self, step: str, jobs: Mapping[str, "partial[T]"]) -> list[T]:
        tasks = {
            _step.with_options(name=step, task_run_name=name): job for name, job in jobs.items()
        }
        if step == "pull":
            return [as_task(job) for as_task, job in tasks.items()]
        return [
            future.result() for future in [as_task.submit(job) for as_task, job in tasks.items()]
        ]


def _parameter(_name: str, field: FieldInfo) -> Any:
    """`-p out=2024` arrives as a number, and `-p inputs=data` as a string."""
    kind: Any = field.annotation
    if kind == list[str]:
        kind = list[str | int] | str | int
    elif kind in (str, Text | None):
        kind = str | int
    return Annotated[kind | None, Field(description=describe(field))]


@flow(name="build-kg", task_runner=ThreadPoolTaskRunner(MAX_THREADS), persist_result=False)
@takes_settings(BuildSettings, _parameter)
def build_kg(**settings: Any) -> State[Any]:
    """Link and encode pairs into a bundle. The parameters are the flags of `relgrid build`."""
    logging.getLogger("relgrid").setLevel(logging.INFO)
    try:
        summary = run_build(resolve(BuildSettings, settings), TaskRunner())
    except RelgridError as error:
        return Failed(message=str(error))
    indented = "".join(f"    {line}\n" for line in str(summary).splitlines())
    create_markdown_artifact(indented, key="build-summary")
    return Completed(message=str(summary), data=str(summary.out))
