import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import relgrid
import relgrid_flows  # noqa: F401 (switches Prefect's telemetry off)
from relgrid.runtime.collector import collect_rarely
from relgrid_cli.app import app
from tests.helpers.places import DATA, ROOT
from tests.helpers.servers import FileServer

pytest_plugins = ["tests.helpers.training"]
SLOWEST_FIRST = ("flows", "research", "building", "training", "bundle", "project", "encoding")
"""Folders of tests. The quick ones come last, so that the workers finish together."""

collect_rarely()
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that reads public data, or needs the demo's encoder or a backbone, is slow."""
    for item in items:
        if {"data", "demo_path", "task"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    places = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"there is no {DATA}")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One default cache for the whole run, so that each graph is compiled once."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RELGRID_CACHE", str(folder))
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.delenv("PREFECT_API_URL", raising=False)
        yield folder


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    """Settings for a small graph of one's own and no encoder."""
    path = tmp_path_factory.mktemp("graph") / "pets.csv"
    path.write_text(
        "head,relation,tail,weight\n"
        "dog,IsA,animal,2\ncat,IsA,animal,1\ndog,Antonym,cat,0.5\ndog,RelatedTo,animal,1\n"
        "ice cream,IsA,frozen dessert,1\nnew york city,AtLocation,east coast,1\n"
    )
    return {"conceptnet": "none", "wordnet": "none", "triples": [path], "encoder": "none"}


@pytest.fixture
def build(pets, tmp_path):
    return lambda inputs, out=tmp_path / "out", **settings: relgrid.build(
        inputs, out, **pets | settings
    )


@pytest.fixture(scope="session")
def demo_path(tmp_path_factory, cache) -> Path:
    out = tmp_path_factory.mktemp("demo") / "out"
    relgrid.build(ROOT / "relgrid.toml", out)
    return out


@pytest.fixture(scope="session")
def demo(demo_path):
    return relgrid.open(demo_path)


@pytest.fixture
def command(capsys):
    """Run a relgrid command in this process, and return what it prints."""

    def command(*arguments):
        capsys.readouterr()
        app(list(map(str, arguments)), exit_on_error=False)
        return capsys.readouterr().out

    return command


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("relgrid.runtime.network.FIRST_PAUSE", 0.001)
    with FileServer() as running:
        yield running
