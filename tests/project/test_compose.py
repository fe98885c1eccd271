"""docker-compose.yml as Compose itself reads it. No container is started."""

import json
import os
import shutil
import subprocess

import pytest

from relgrid_cli.app import app
from tests.helpers.places import ROOT

SECRETS = {"RELGRID_PASSWORD": "one", "POSTGRES_PASSWORD": "two"}


def compose(*profiles, secrets=SECRETS):
    if not (program := shutil.which("docker-compose")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no docker-compose")
    flags = [part for profile in profiles for part in ("--profile", profile)]
    command = [program, "--env-file", os.devnull, *flags, "config", "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=secrets)
    return done.stderr if done.returncode else json.loads(done.stdout)["services"]


@pytest.mark.parametrize(
    ("profiles", "expected"),
    [
        ([], {"runner"}),
        (["gpu"], {"runner-gpu"}),
        (["dask"], {"runner", "dask-scheduler", "dask-worker"}),
    ],
)
def test_each_profile_has_one_runner(profiles, expected):
    assert set(compose(*profiles)) == {"database", "server"} | expected


def test_services_are_checked_and_only_the_server_is_published():
    services = compose("gpu", "dask")
    assert all(service["healthcheck"]["test"] for service in services.values())
    published = [(name, p["host_ip"]) for name, s in services.items() for p in s.get("ports", [])]
    assert published == [("server", "127.0.0.1")]
    for name in ("server", "runner"):
        assert app.parse_args(services[name]["command"][1:])[0].__name__ == "up"


def test_one_service_builds_the_image():
    assert [name for name, s in compose("gpu", "dask").items() if "build" in s] == ["server"]


@pytest.mark.parametrize("name", SECRETS)
def test_there_is_no_built_in_password(name):
    assert name in compose(secrets=SECRETS | {name: ""})
