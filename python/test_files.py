"""NumPy and SciPy load what geospec writes, and so does geospec."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import graphs
from graphs import Graph, Rows, run

FORMATS = ["mtx", "npz", "edges"]


def read_table(file: Path) -> list[list[str]]:
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines))


def read_graph(file: Path, names: list[str]) -> Rows:
    if file.suffix == ".mtx":
        return graphs.read_matrix_market(file)
    if file.suffix == ".npz":
        return sparse.csr_array(sparse.load_npz(file), dtype=np.float64)
    table = np.loadtxt(file, dtype=str, ndmin=2)
    row = {name: i for i, name in enumerate(names)}
    pairs = np.array([[row[source], row[target]] for source, target in table[:, :2]])
    return graphs.from_pairs(pairs, len(names), table[:, 2] if table.shape[1] > 2 else None)


@pytest.mark.filterwarnings("ignore:Input line .* contained no data")
@pytest.mark.parametrize("out_format", FORMATS)
def test_graph_round_trip(graph: Graph, out_format: str, tmp_path: Path) -> None:
    out = tmp_path / "out"
    result = run("generate", "--graph", graph.file, "--out", out, "--out-format", out_format)
    assert json.loads((out / "result.json").read_text()) == result

    file = out / f"graph.{out_format}"
    names = [row[0] for row in read_table(out / "vertices.csv")[1:]]
    assert (read_graph(file, names) - graph.matrix).count_nonzero() == 0
    assert run("generate", "--graph", file)["graph"]["digest"] == result["graph"]["digest"]


@pytest.mark.filterwarnings("ignore:Input line .* contained no data")
@pytest.mark.parametrize("out_format", FORMATS)
def test_model_files(out_format: str, tmp_path: Path) -> None:
    n, d = 600, 12
    model = ("--model", "mixture", "--n", n, "--d", d, "--mu", 0.5, "--degree", 6)
    result = run("generate", *model, "--out", tmp_path, "--out-format", out_format)["graph"]

    latent, labels = np.load(tmp_path / "latent.npy"), np.load(tmp_path / "labels.npy")
    assert (latent.shape, latent.dtype) == ((n, d), np.float32)
    assert labels.shape == (n,)
    assert set(labels) == {-1, 1}

    file, x = tmp_path / f"graph.{out_format}", latent.astype(np.float64)
    want = (x @ x.T >= result["dot_threshold"]) & ~np.eye(n, dtype=bool)
    assert_array_equal(read_graph(file, [str(i) for i in range(n)]).toarray(), want)
    assert run("generate", "--graph", file)["graph"]["digest"] == result["digest"]


def test_eigenvectors_have_the_reported_residuals(graph: Graph, tmp_path: Path) -> None:
    spectrum = run("spectrum", "--graph", graph.file, "--out", tmp_path / "out")["spectrum"]
    v = np.load(tmp_path / "out" / "eigenvectors.npy")
    assert_allclose(v.T @ v, np.eye(10), atol=1e-12)
    residuals = np.linalg.norm(graph.matrix @ v - v * spectrum["eigenvalues"], axis=0)
    assert_allclose(residuals, spectrum["residuals"], rtol=0, atol=1e-12 * spectrum["norm"])


def test_embedding_table_has_the_names_and_the_exact_points(tmp_path: Path) -> None:
    names = ["Ada", "Lovelace, A.", 'the "Countess"', "张三", "=A1"]
    file, out = tmp_path / "ring.csv", tmp_path / "out"
    with file.open("w", newline="", encoding="utf-8") as lines:
        ring = zip(names, names[1:] + names[:1], strict=True)
        csv.writer(lines).writerows([("source", "target"), *ring])
    run("embed", "--graph", file, "--dim", 2, "--out", out)

    written = [*names[:-1], "'=A1"]
    assert [row[0] for row in read_table(out / "vertices.csv")] == ["name", *written]
    table = np.loadtxt(
        out / "embedding.csv",
        dtype=[("name", "U20"), ("point", np.float64, (2,))],
        delimiter=",",
        quotechar='"',
        skiprows=1,
        encoding="utf-8",
    )
    assert table["name"].tolist() == written
    assert_array_equal(table["point"], np.load(out / "embedding.npy"))


@pytest.mark.parametrize("job", ["communities", "maxcut"])
def test_labels(job: str, tmp_path: Path) -> None:
    graph, out = graphs.load("blocks", tmp_path), tmp_path / "out"
    result = run(job, "--graph", graph.file, "--out", out)
    labels = np.load(out / "labels.npy")
    assert set(labels) == {-1, 1}
    table = np.loadtxt(out / "vertices.csv", np.int64, delimiter=",", skiprows=1)
    assert_array_equal(table[:, 1], labels)
    if job == "maxcut":
        cut = (graph.matrix.sum() - labels @ (graph.matrix @ labels)) / 4
        assert result["maxcut"]["cut"] == pytest.approx(cut)
