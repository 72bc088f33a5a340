"""Settings for every test. The tests run the geospec on PATH: use `make test-python`."""

from pathlib import Path

import pytest

import graphs


@pytest.fixture(autouse=True)
def no_server(monkeypatch: pytest.MonkeyPatch) -> None:
    """Keep the jobs off any cluster that the developer's shell names."""
    monkeypatch.delenv("GEOSPEC_SERVER", raising=False)


@pytest.fixture(params=[*graphs.GENERATED, *graphs.REAL])
def graph(request: pytest.FixtureRequest, tmp_path: Path) -> graphs.Graph:
    return graphs.load(request.param, tmp_path)
