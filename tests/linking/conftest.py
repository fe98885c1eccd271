import pytest

import relgrid


@pytest.fixture(scope="session")
def wordnet():
    return relgrid.Linker(conceptnet="none")


@pytest.fixture(scope="session")
def slice_path(data):
    return data / "conceptnet" / "assertions-slice.csv.gz"


@pytest.fixture(scope="session")
def both(slice_path):
    return relgrid.Linker(conceptnet=slice_path)
