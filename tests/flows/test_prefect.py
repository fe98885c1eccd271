import json

import pytest
import requests

import relgrid
from relgrid import RelgridError
from tests.helpers.corpus import MINI
from tests.helpers.places import ROOT
from tests.helpers.prefect_server import Up, running
from tests.helpers.processes import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("up")


@pytest.fixture(scope="module")
def up(folder, cache):
    (folder / "examples").symlink_to(ROOT / "examples")
    (folder / "relgrid.toml").write_text((ROOT / "relgrid.toml").read_text())
    with running(folder / "relgrid.toml") as started:
        yield started


def as_flags(parameters):
    return [part for parameter in parameters for part in ("-p", parameter)]


def prefect_run(up, *parameters):
    command = ["deployment", "run", "build-kg/build-kg", "--watch", "--watch-interval", 1]
    return up.shell("prefect", *command, *as_flags(parameters), PREFECT_API_URL=up.api)


def test_prefects_own_command_builds_the_defaults(up, folder, demo):
    done = prefect_run(up)
    assert done.returncode == 0, done.stdout + done.stderr
    assert relgrid.open(folder / "out" / "demo").manifest["files"] == demo.manifest["files"]
    tasks = {"read", "pull WordNet", "compile", "link train 1", "link dev 1", "merge", "write"}
    wait_for(lambda: tasks <= {task["name"] for task in up.list("task_runs")})
    shown = {artifact["key"]: artifact["data"] for artifact in up.list("artifacts")}
    assert "with a link" in shown["build-summary"] and shown[None] == 100


def test_infotabs_through_the_deployment(up, folder, data):
    given = [
        f"inputs={data}/infotabs/maindata/infotabs_dev.tsv",
        "out=2024",
        f"conceptnet={data}/conceptnet/assertions-slice.csv.gz",
        "encoder=none",
        "triples=[]",
    ]
    done = prefect_run(up, *given)
    assert done.returncode == 0, done.stdout + done.stderr
    assert relgrid.open(folder / "2024").manifest["counts"]["pairs"] == 1_800


def test_the_short_name_takes_paths_from_the_callers_folder(up, write, tmp_path):
    write("dev.csv", "premise,hypothesis\nA dog,An animal\n")
    flags = ["-p", "inputs=dev.csv", "-p", "out=here", "-p", "encoder=none", "-p", "max-links=1"]
    done = up.shell("relgrid_cli", "run", "build-kg", *flags, cwd=tmp_path)
    assert str(tmp_path / "here") in done.stdout, done.stderr
    assert len(relgrid.open(tmp_path / "here")["dev"][0].links) == 1


def test_a_misspelt_name_gets_the_right_one(up):
    with pytest.raises(RelgridError, match="Did you mean 'encoder'"):
        up.run("build-kg", "-p", "encodr=none")
    with pytest.raises(RelgridError, match="refresh-cache"):
        up.run("build")


def test_the_server_sends_no_telemetry_and_serves_no_other_origin(up):
    assert (
        requests.get(f"{up.api}/admin/settings", timeout=30).json()["server"]["analytics_enabled"]
        is False
    )
    for headers in ({"Origin": "http://localhost:1"}, {"Origin": "null"}, {"Host": "other.test"}):
        reply = requests.post(f"{up.api}/flows/", data='{"name": "x"}', headers=headers, timeout=30)
        assert reply.status_code == 403
    own = {"Origin": up.api.removesuffix("/api")}
    assert requests.post(f"{up.api}/flows/filter", headers=own, timeout=30).ok


def test_up_refuses_a_taken_port_and_an_open_door(up):
    assert "the port is taken" in up.shell("relgrid_cli", "up", "--port", up.port).stderr
    assert "AUTH_STRING" in up.shell("relgrid_cli", "up", "--host", "0.0.0.0").stderr


def test_a_settings_file_takes_none_of_the_defaults(up, folder, write, tmp_path):
    write("dev.csv", "premise,hypothesis\nA dog,An animal\n")
    own = write("own.toml", 'inputs="dev.csv"\nout="own"\nconceptnet="none"\nencoder="none"')
    assert prefect_run(up, f"inputs={own}").returncode == 0
    assert [s["name"] for s in relgrid.open(tmp_path / "own").manifest["sources"]] == ["wordnet"]
    write("own.toml", own.read_text().replace('conceptnet="none"', 'conceptnet="absent.csv"'))
    printed = up.run("build-kg", *as_flags([f"inputs={own}", "conceptnet=none"]))
    assert f"(unchanged): {tmp_path / 'own'}" in printed


def test_a_build_hands_its_bundle_to_training_and_a_failure_fails_the_command(
    up, task, write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write("train.csv", "premise,hypothesis,label\nA sparrow,A bird,E\nA sparrow,A cat,C\n")
    training = json.dumps({"backbone": task.backbone, "epochs": 1})
    given = ["inputs=train.csv", "out=bundle", "train=run", f"training={training}"]
    up.run("build-kg", *as_flags(given))
    assert (tmp_path / "run" / "metrics.json").exists()
    wait_for(lambda: "encode 1" in {run["name"] for run in up.list("task_runs")})
    flags = ["-p", "bundle=bundle", "-p", "out=run", "-p", f"backbone={task.backbone}"]
    done = up.shell("relgrid_cli", "run", "train-model", *flags, cwd=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "ended as Failed" in done.stderr and "epochs was 1, not 5" in done.stderr


def test_translating_is_a_deployment_too(up, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("dev.csv", "premise,hypothesis\nx,The dog is black.\n")
    given = ["inputs=dev.csv", "out=out", "to=de", "model=google/flan-t5-small", f"scorer={MINI}"]
    up.run("translate", *as_flags(given))
    assert "ist schwarz" in (tmp_path / "out" / "de" / "dev.jsonl").read_text()


def test_prefect_refuses_a_wrong_parameter(up):
    for parameter in ("encodr=none", "hops=two"):
        done = prefect_run(up, parameter)
        assert done.returncode and parameter.split("=")[0] in done.stdout + done.stderr


def test_the_refresh_is_weekly_by_default(up):
    schedules = {found["name"]: found["schedules"] for found in up.list("deployments")}
    assert schedules["refresh-cache"][0]["schedule"]["cron"] == "0 3 * * 1"
    assert not schedules["build-kg"]


def test_run_without_a_server(tmp_path):
    nothing = Up(tmp_path)
    assert "relgrid up" in nothing.shell("relgrid_cli", "run", "build-kg").stderr
