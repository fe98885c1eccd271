"""A build's steps as Prefect tasks, with what the UI shows of them."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from prefect import get_client, task
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    update_progress_artifact,
)
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run
from prefect.states import Completed, Failed, State

from relgrid.errors import RelgridError, Unreachable
from relgrid.runtime.collector import collect_rarely
from relgrid.runtime.runner import Job, Runner
from relgrid_flows.credentials import conceal, reveal
from relgrid_flows.recovery import process_name

RETRY_SECONDS = [2.0, 10.0, 40.0]


# relgrid's cache is keyed by content. Prefect's would key on the paths' names.
@task(cache_policy=NO_CACHE, persist_result=False)
def _step(job: Any) -> Any:
    return job()


def _is_transient(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.result(raise_on_failure=False), Unreachable)


_network_step = _step.with_options(
    retries=len(RETRY_SECONDS), retry_delay_seconds=RETRY_SECONDS, retry_condition_fn=_is_transient
)


class TaskRunner(Runner):
    def __init__(self) -> None:
        super().__init__()
        logging.getLogger("relgrid").setLevel(logging.INFO)

    def run[T](self, step: str, name: str, job: Job[T]) -> T:
        kind = _network_step if step == "pull" else _step
        return kind.with_options(name=step, task_run_name=name)(job)

    @contextmanager
    def progress(self, step: str, total: int) -> Iterator[Callable[[int], None]]:
        artifact: Any = create_progress_artifact(0, description=f"{step}: {total} job(s)")

        def show(done: int) -> None:
            if (percent := 100 * done // total) > 100 * (done - 1) // total:
                update_progress_artifact(artifact, percent)

        yield show


def conclude(
    work: Callable[[dict[str, Any]], object], parameters: dict[str, Any], key: str
) -> State[Any]:
    """Return a flow's last state. The UI shows what `work` returns, or the user's mistake."""
    collect_rarely()
    with get_client(sync_client=True) as client:
        # Prefect's own command line and UI store a URL as it was typed.
        shown = conceal(stored := client.read_flow_run(flow_run.id).parameters)
        client.update_flow_run(
            flow_run.id,
            parameters=shown if shown != stored else None,
            infrastructure_pid=process_name(),
        )
    try:
        state: State[Any] = Completed(message=str(work(reveal(parameters))))
    except RelgridError as error:
        state = Failed(message=str(error))
    # Indented, so that Markdown in a user's file name stays text.
    lines = str(state.message).splitlines()
    create_markdown_artifact("".join(f"    {line}\n" for line in lines), key=key)
    return state
