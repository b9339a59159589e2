"""The module against the `isodelta` command on the PATH."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import isodelta
import numpy as np
import pandas as pd
import polars as pl
import pytest

ANNOTATION = "demo-inputs/annotation.gtf"
TABLES = ["genes", "transcripts", "events", "expression"]


def run_program(*arguments: object, program: Sequence[str] = ("isodelta",)) -> subprocess.CompletedProcess[str]:
    return subprocess.run([*program, *map(str, arguments)], check=False, capture_output=True, text=True)


def assert_equals_file(frame: pd.DataFrame, path: Path) -> None:
    """Asserts that every cell equals the file's exactly."""
    text = [name for name in frame if frame[name].dtype != float]
    expected = pd.read_table(path, dtype={name: object if name in text else float for name in frame})
    cells = [table.astype(object).where(table.notna(), None) for table in (frame, expected)]
    pd.testing.assert_frame_equal(*cells, check_exact=True)


@pytest.fixture
def frames(demo: Path) -> dict[str, pd.DataFrame]:
    directory = demo / "demo-inputs" / "counts"
    return {
        "samples": pd.read_table(directory / "samples.tsv").drop(columns="path"),
        "annotation": pd.read_table(directory / "tx2gene.tsv"),
        "counts": pd.read_table(directory / "counts.tsv", index_col=0),
        "lengths": pd.read_table(directory / "lengths.tsv", index_col=0),
    }


def test_every_method_has_the_commands_numbers(demo: Path, tmp_path: Path) -> None:
    methods = ["pairs", "bandits", "empires"]
    results = isodelta.compare(demo / "samples.tsv", demo / ANNOTATION, method=methods, output=tmp_path)
    assert (results.genes.padj <= 0.05).any() and len(results.events) and list(results.methods) == methods[1:]
    for result, subdirectory in [
        (results, "."),
        *((result, f"methods/{name}") for name, result in results.methods.items()),
    ]:
        for table in TABLES:
            assert_equals_file(getattr(result, table), demo / subdirectory / f"{table}.tsv")
            assert (tmp_path / subdirectory / f"{table}.tsv").read_bytes() == (
                demo / subdirectory / f"{table}.tsv"
            ).read_bytes()
    assert json.loads((tmp_path / "run.json").read_text())["command"][:2] == ["isodelta", "compare"]


def test_frames_match_files_and_write_nothing(
    demo: Path, frames: dict[str, pd.DataFrame], tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    directory, (first, second) = demo / "demo-inputs" / "counts", frames["samples"].condition.unique()
    files = [f"--{name}={directory / name}.tsv" for name in ("counts", "lengths")]
    contrast = f"{first}-vs-{second}"
    arguments = ["--annotation", directory / "tx2gene.tsv", *files, "--contrast", contrast, "-o", tmp_path / "out"]
    run_program("compare", directory / "samples.tsv", *arguments).check_returncode()

    # Nothing can be written in a directory that was deleted.
    (tmp_path / "deleted").mkdir()
    monkeypatch.chdir(tmp_path / "deleted")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "deleted"))
    (tmp_path / "deleted").rmdir()
    frames["samples"] = frames["samples"].set_index("sample").rename_axis(None)
    results = isodelta.compare(**frames, contrast=contrast)
    for table in TABLES:
        assert_equals_file(getattr(results, table), tmp_path / "out" / f"{table}.tsv")
    assert_equals_file(results.contrasts[contrast].genes, tmp_path / "out" / "contrasts" / contrast / "genes.tsv")


def test_polars_frames_match_pandas_frames(demo: Path, frames: dict[str, pd.DataFrame]) -> None:
    directory, (first, second) = demo / "demo-inputs" / "counts", frames["samples"].condition.unique()
    files = {"samples": "samples", "annotation": "tx2gene", "counts": "counts", "lengths": "lengths"}
    tables = {keyword: pl.read_csv(directory / f"{name}.tsv", separator="\t") for keyword, name in files.items()}
    tables["samples"] = tables["samples"].cast({"condition": pl.Enum(["unused", second, first])})
    expected = isodelta.compare(**frames, reference=second)
    pd.testing.assert_frame_equal(isodelta.compare(**tables).transcripts, expected.transcripts)


def test_column_types_decide_factors_and_baselines(
    frames: dict[str, pd.DataFrame], capsys: pytest.CaptureFixture[str]
) -> None:
    samples = frames["samples"]
    first, second = samples.condition.unique()
    samples["condition"] = pd.Categorical(samples.condition, ["unused", second, first])
    samples["day"], samples["age"] = pd.Categorical([1, 2] * 4), [3.5, 1, 4, 1, 5, 9, 2, 6]
    results = isodelta.compare(**frames, design="~ day + age + condition")
    design = capsys.readouterr().err
    assert "day: a factor" in design and "age: a number from 1 to 9" in design and f"baseline is {second}" in design
    releveled = isodelta.compare(**frames, design="~ day + age + condition", reference=first, quiet=True)
    assert not capsys.readouterr().err
    changes = [result.expression.set_index("gene_id").log2fc.sort_index() for result in (results, releveled)]
    np.testing.assert_allclose(changes[0], -changes[1], atol=1e-4)


@pytest.mark.parametrize("headers", [[0, 1], ["V1", "V2"], ["id", "parent"]])
def test_annotation_header_is_not_read_as_a_gene(frames: dict[str, pd.DataFrame], headers: list[object]) -> None:
    genes = frames["annotation"].iloc[:, :2]
    results = isodelta.compare(**frames | {"annotation": genes.set_axis(headers, axis="columns")})
    assert set(results.genes.gene_id) == set(genes.gene_id)


def test_a_frame_may_have_a_row_of_totals(frames: dict[str, pd.DataFrame]) -> None:
    expected = isodelta.compare(**frames).transcripts
    frames["counts"] = pd.concat([frames["counts"].sum().to_frame("Total").T, frames["counts"]])
    pd.testing.assert_frame_equal(isodelta.compare(**frames).transcripts, expected)


def test_identifiers_are_returned_unchanged(frames: dict[str, pd.DataFrame]) -> None:
    genes = frames["counts"].iloc[:200].set_axis(["007", "=1+1", 'é "x"', *map(str, range(197))])
    assert set(isodelta.expression(frames["samples"], genes).expression.gene_id) == set(genes.index)


def test_expression_has_the_commands_numbers(frames: dict[str, pd.DataFrame], demo: Path, tmp_path: Path) -> None:
    genes = frames["counts"].groupby(frames["annotation"].set_index("transcript_id").gene_id).sum()
    genes.to_csv(tmp_path / "genes.csv")
    arguments = [demo / "samples.tsv", "--counts", tmp_path / "genes.csv", "--method", "empire", "-o", tmp_path]
    run_program("expression", *arguments).check_returncode()
    assert_equals_file(
        isodelta.expression(frames["samples"], genes, method="empire").expression, tmp_path / "expression.tsv"
    )


def test_simulate_count_compare_and_evaluate_chain(demo: Path, tmp_path: Path) -> None:
    inputs, annotation = demo / "demo-inputs", demo / ANNOTATION
    donors, genome = pd.read_table(inputs / "donors.tsv", index_col=0), inputs / "genome.fa"
    simulated = isodelta.simulate("counts", tmp_path / "counts", counts=donors, annotation=annotation, replicates=4)
    assert simulated["truth_genes"].equals(
        pd.read_table(inputs / "counts" / "truth_genes.tsv").astype(simulated["truth_genes"].dtypes)
    )
    options = {"annotation": annotation, "genome": genome}
    reads = isodelta.simulate(
        "reads", tmp_path / "reads", experiment=tmp_path / "counts", read_length=60, no_bam=True, **options
    )
    results = isodelta.compare(isodelta.count(reads["samples"], tmp_path / "counted", **options), annotation)
    assert_equals_file(results.transcripts, demo / "transcripts.tsv")

    inputs_by_name = {
        "pairs": results,
        "bandits": demo / "methods" / "bandits",
        "empires": demo / "methods" / "empires",
    }
    scores = isodelta.evaluate(demo, inputs_by_name)
    for name in ("scores", "thresholds", "strata"):
        assert_equals_file(scores[name], demo / "scores" / f"{name}.tsv")
    single = isodelta.evaluate(demo, results.genes[["gene_id", "pvalue", "padj"]])["scores"]
    assert single.tpr.tolist() == scores["scores"].tpr.tolist()[:1]


@pytest.mark.parametrize("option", [("design", "~ batch"), ("threads", 5000), ("lengths", "absent.tsv")])
def test_errors_have_the_commands_messages(demo: Path, tmp_path: Path, option: tuple[str, object]) -> None:
    with pytest.raises(isodelta.Error) as caught:
        isodelta.compare(demo / "samples.tsv", **dict([option]))
    stderr = run_program("compare", demo / "samples.tsv", "-o", tmp_path, "--{}={}".format(*option)).stderr
    assert stderr == f"error: {caught.value}\n"


@pytest.mark.parametrize(
    ("keyword", "value", "expected"),
    [
        ("method", "best", "method cannot be `best`: .* expected one of `pairs`, `bandits`, `empires`"),
        ("desing", "~ x", "Did you mean `design`"),
        ("threads", -1, "threads cannot be `-1`"),
        ("genome", pd.DataFrame(), "genome cannot be a data frame"),
    ],
)
def test_invalid_keywords_are_named(keyword: str, value: object, expected: str) -> None:
    with pytest.raises(isodelta.Error, match=expected):
        isodelta.compare("samples.tsv", **{keyword: value})


def test_errors_in_frames_give_the_line(frames: dict[str, pd.DataFrame]) -> None:
    counts = frames["counts"] = frames["counts"].astype(float)
    counts.iloc[2, 1] = np.nan
    with pytest.raises(isodelta.Error, match=f"<counts>, line 4: `{counts.index[2]}` has `NA` for sample"):
        isodelta.compare(**frames)
    with pytest.raises(TypeError, match="counts cannot be a ndarray"):
        isodelta.compare(frames["samples"], counts=counts.to_numpy())


def test_concurrent_calls_have_separate_tables(frames: dict[str, pd.DataFrame]) -> None:
    def count_genes(count: int) -> int:
        return len(isodelta.expression(frames["samples"], frames["counts"].iloc[:count], quiet=True).expression)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(count_genes, [100, 200, 300])) == [100, 200, 300]


def test_sigint_cancels_reading_an_infinite_pipe(frames: dict[str, pd.DataFrame], tmp_path: Path) -> None:
    # A shell's background jobs start with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.mkfifo(pipe := tmp_path / "endless.gtf")

    def write_lines() -> None:
        with pytest.raises(BrokenPipeError), pipe.open("w") as lines:
            signal.raise_signal(signal.SIGINT)
            for _ in range(10_000_000):
                lines.write('1\tx\texon\t1\t9\t.\t+\t.\tgene_id "g"; transcript_id "t";\n')

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(write_lines)
        with pytest.raises(KeyboardInterrupt):
            isodelta.compare(frames["samples"], pipe, counts=frames["counts"], output=tmp_path / "out")
        # The reader has closed the pipe.
        writer.result()
    assert not list(tmp_path.glob("out/*"))


def test_the_package_runs_the_command_line() -> None:
    module = [sys.executable, "-m", "isodelta"]
    run = run_program("--version", program=module)
    assert run.stdout == f"isodelta {isodelta.__version__}\n" == run_program("--version").stdout
    assert run_program("check", "absent", program=module).returncode == 1
