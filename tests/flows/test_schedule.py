"""A server with a password, a runner beside it, and a schedule that fires."""

from datetime import UTC, datetime

import pytest
import requests

import relgrid
from relgrid import RelgridError
from relgrid.runtime.locks import locked
from tests.helpers.prefect_server import Up
from tests.helpers.processes import alive, wait_for
from tests.helpers.servers import FileServer

pytestmark = pytest.mark.slow

GRAPH = b"head,relation,tail\ndog,IsA,animal\n"
LOGIN = "someone:secret"
CONFIG = """
inputs = "dev.csv"
out = "out"
cache = "cache"
conceptnet = "none"
wordnet = "none"
triples = "{url}/graph.csv"
encoder = "none"
schedule = "{schedule}"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schedule")
    (folder / "dev.csv").write_text("premise,hypothesis\nA dog,An animal\nA cat,An animal\n")
    return folder


@pytest.fixture(scope="module")
def up(folder):
    up = Up(folder / "prefect", LOGIN)
    with up.running(
        folder / "server.log", "--server-only", PREFECT_SERVER_API_AUTH_STRING=LOGIN
    ) as process:
        yield up
        children = process.children(recursive=True)
        process.kill()
        process.wait()
        wait_for(lambda: not alive(children), 30)


@pytest.fixture
def source():
    with FileServer() as running:
        running.files["/graph.csv"] = GRAPH
        yield running


def configure(folder, source, schedule):
    path = folder / "relgrid.toml"
    path.write_text(CONFIG.format(url=source.url, schedule=schedule))
    return path


def test_a_failed_refresh_shows_as_failed_and_a_passing_fault_is_retried(up, folder, source):
    config = configure(folder, source, "none")
    with up.running(folder / "runner.log", config, "--api", up.api):
        source.faults = [503] * 4
        up.run("refresh-cache")
        source.faults = [404]
        with pytest.raises(RelgridError, match=r"(?s)ended as Failed.*404"):
            up.run("refresh-cache")
    assert len(source.requests) == 6 and relgrid.open(folder / "out")["dev"][0].links
    retried = {task["name"] for task in up.list("task_runs") if task["empirical_policy"]["retries"]}
    assert retried == {"pull triples 1"}


def test_the_schedule_picks_up_a_changed_source(up, folder, source):
    # The sixth field is seconds. The runner before this one left the deployment paused.
    config = configure(folder, source, "* * * * * */12")
    relgrid.build(config)
    source.files["/graph.csv"] += b"cat,IsA,animal\n"
    with up.running(folder / "runner.log", config, "--api", up.api):
        run = wait_for(
            lambda: [
                run
                for run in up.list("flow_runs")
                if run["auto_scheduled"] and "Changed" in (run["state"]["message"] or "")
            ],
            pause=1,
        )[0]
    assert run["state_type"] == "COMPLETED"
    assert "2 triples" in run["state"]["message"]
    assert relgrid.open(folder / "out")["dev"][1].links
    wait_for(lambda: {"progress", "markdown"} <= {found["type"] for found in up.list("artifacts")})


def test_the_password_is_needed(up):
    assert requests.post(f"{up.api}/flows/filter", timeout=30).status_code == 401
    with pytest.raises(RelgridError, match="answered 401"):
        up.run("build-kg", login="a:b")


def test_a_restart_clears_up_after_a_killed_runner(up, folder, source, monkeypatch):
    config = configure(folder, source, "0 3 * * 1")
    stuck = folder / "stuck.csv"
    stuck.write_text("premise,hypothesis\nA dog,An animal\n")
    with (
        locked(folder / "held" / ".versions" / ".lock"),
        up.running(folder / "runner.log", config, "--api", up.api) as runner,
    ):
        flags = ["-p", f"inputs={stuck}", "-p", f"out={folder}/held", "--no-wait"]
        up.run("build-kg", *flags)
        (run,) = wait_for(
            lambda: [
                r for r in up.list("flow_runs") if "held" in str(r) and r["infrastructure_pid"]
            ]
        )
        for process in [runner, *runner.children(recursive=True)]:
            process.kill()
        runner.wait()

    monkeypatch.setattr("relgrid_flows.client.RUNNER_SECONDS", 1)
    with pytest.raises(RelgridError, match="No runner serves"):
        up.run("train-model")
    refresh = next(d for d in up.list("deployments") if d["name"] == "refresh-cache")
    assert refresh["schedules"]
    configure(folder, source, "none")
    with up.running(folder / "runner.log", config, "--api", up.api):
        assert not any(deployment["schedules"] for deployment in up.list("deployments"))
        states = {found["id"]: found["state_type"] for found in up.list("flow_runs")}
    assert states[run["id"]] == "CRASHED"
    assert not {"SCHEDULED", "PENDING", "RUNNING"} & set(states.values())


def test_only_the_latest_missed_refresh_runs(up, folder, source):
    config = configure(folder, source, "* * * * * */2")

    def waiting():
        now = datetime.now(UTC).isoformat()
        return up.list(
            "flow_runs",
            flow_runs={"state": {"type": {"any_": ["SCHEDULED"]}},
                       "expected_start_time": {"before_": now}},
        )  # fmt: skip

    with up.running(folder / "runner.log", config, "--api", up.api) as runner:
        runner.suspend()
        missed = wait_for(lambda: len(found := waiting()) > 2 and found)
        for process in [runner, *runner.children(recursive=True)]:
            process.kill()
        runner.wait()
    configure(folder, source, "0 3 * * 1")
    with up.running(folder / "runner.log", config, "--api", up.api):
        left = {run["id"] for run in up.list("flow_runs")} & {run["id"] for run in missed}
    assert len(left) <= 1


def test_a_sources_password_is_in_no_parameter(up, folder, source):
    source.files["/graph.csv?token=hunter2"] = GRAPH
    url = source.url.replace("//", "//me:hunter2@") + "/graph.csv?token=hunter2"
    config = configure(folder, source, "none")
    config.write_text(config.read_text().replace(f"{source.url}/graph.csv", url))
    prefect_run = ["prefect", "deployment", "run", "build-kg/build-kg", "--watch"]
    with up.running(folder / "runner.log", config, "--api", up.api):
        for command in (
            ["relgrid_cli", "run", "build-kg", "-p", "out=memory://me:a/hunter2@bundle"],
            [*prefect_run, "-p", f"triples={url}"],
        ):
            done = up.shell(*command, PREFECT_API_URL=up.api)
            assert done.returncode == 0, done.stderr
    assert source.requests[0][1]["Authorization"]
    kinds = ("deployments", "flow_runs", "task_runs", "artifacts", "logs")
    assert "hunter2" not in str(list(map(up.list, kinds)))
