from prefect import get_client
from prefect.testing.utilities import prefect_test_harness

from relgrid.training.settings import PATHS, TrainSettings
from relgrid_flows.train_flow import train_model


def test_the_flow_trains_and_fails_with_one_message(task, tmp_path, monkeypatch):
    assert set(train_model.parameters.properties) == set(TrainSettings.model_fields) > set(PATHS)
    monkeypatch.chdir(tmp_path)
    given = {"bundle": str(task.bundle), "out": 2024, "backbone": task.backbone, "epochs": 1}
    with prefect_test_harness(server_startup_timeout=180):
        assert train_model(**given) == str(tmp_path / "2024")
        with get_client(sync_client=True) as client:
            assert "accuracy" in client.request("POST", "/artifacts/filter").json()[0]["data"]
        failed = train_model(**given | {"seed": 1}, return_state=True)
    assert (tmp_path / "2024" / "metrics.json").exists()
    assert failed.is_failed() and "seed was 0, not 1" in failed.message
