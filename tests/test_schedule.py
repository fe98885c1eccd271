"""A server with a password, a runner beside it, and a schedule that fires."""

import pytest
import requests

import relgrid
from tests.corpus import MINI
from tests.prefect_server import Up
from tests.processes import alive, wait_for
from tests.servers import FileServer

GRAPH = b"head,relation,tail\ndog,IsA,animal\n"
LOGIN = "someone:secret"
CONFIG = """
inputs = "dev.csv"
out = "out"
cache = "cache"
conceptnet = "none"
wordnet = "none"
triples = "{url}/graph.csv"
encoder = "{encoder}"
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


def configure(folder, source, schedule, encoder=MINI):
    path = folder / "relgrid.toml"
    path.write_text(CONFIG.format(url=source.url, schedule=schedule, encoder=encoder))
    return path


def test_a_failed_refresh_shows_as_failed_and_a_passing_fault_is_retried(up, folder, source):
    config = configure(folder, source, "none", "none")
    with up.running(folder / "runner.log", config, "--api", up.api):
        source.faults = [503] * 4
        assert up.shell("relgrid_flows", "run", "refresh-cache").returncode == 0
        source.faults = [404]
        failed = up.shell("relgrid_flows", "run", "refresh-cache")
    assert "ended as Failed" in failed.stderr and "404" in failed.stderr
    assert len(source.requests) == 6 and relgrid.open(folder / "out")["dev"][0].links
    retried = {task["name"] for task in up.list("task_runs") if task["empirical_policy"]["retries"]}
    assert retried == {"pull triples 1"}


def test_the_schedule_picks_up_a_changed_source(up, folder, source):
    # The sixth field is seconds. The runner before this one left the deployment paused.
    config = configure(folder, source, "* * * * * */30")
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
    assert "2 vectors (1 newly encoded)" in run["state"]["message"]
    assert relgrid.open(folder / "out")["dev"][1].links
    wait_for(lambda: "encode 1" in {task["name"] for task in up.list("task_runs")})
    assert {"progress", "markdown"} <= {artifact["type"] for artifact in up.list("artifacts")}


def test_the_password_is_needed(up):
    assert requests.post(f"{up.api}/flows/filter", timeout=30).status_code == 401
    refused = up.shell(
        "relgrid_flows", "run", "build-kg", PREFECT_API_URL=up.api, PREFECT_API_AUTH_STRING="a:b"
    )
    assert "answered 401" in refused.stderr
