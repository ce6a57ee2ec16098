"""The `sapwood` command, run as a user would run it."""

import csv
import datetime as dt
import io
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest

import sapwood
from sapwood.cli import main

ROWS = [
    [
        f"{number * 37 % 101 * 25.5:g}" if number % 11 else "",
        ("Köln", "o'neil", "#3")[number % 3],
        str(dt.date(2024, 1, 1) + dt.timedelta(number * 5 % 61)),
        "yes" if number * 37 % 101 > 50 or (number % 3 == 0 and number * 5 % 61 > 30) else "no",
    ]
    for number in range(150)
]
HEADER = ["price", "town", "day", "sold"]


def text(rows=ROWS, separator=",", header=HEADER):
    return "".join(separator.join(row) + "\n" for row in [header, *rows])


def changed(column, change):
    return [[change(cell) if at == column else cell for at, cell in enumerate(row)] for row in ROWS]


def day_first(cell):
    return dt.date.fromisoformat(cell).strftime("%d/%m/%Y")


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command in a folder that holds sales.csv."""
    monkeypatch.chdir(tmp_path)
    Path("sales.csv").write_text(text(), encoding="utf-8")

    def command(line, *more):
        monkeypatch.setattr(sys, "argv", ["sapwood", *line.split(), *more])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(out=out, err=err, failure=stop.value.code)

    return command


@pytest.fixture
def fit(run):
    """Fits a file of the given content, and saves model.json."""

    def command(content, options=""):
        Path("given.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return run(f"fit given.csv --target sold --save model.json {options}")

    return command


def python(program, *arguments, **settings):
    return subprocess.run([sys.executable, "-c", program, *arguments], text=True, timeout=120, **settings)


WITHOUT = """
import sys

class Uninstalled:
    def find_spec(self, name, path, target=None):
        if name in {!r}:
            raise ModuleNotFoundError(name, name=name)

sys.meta_path.insert(0, Uninstalled())
from sapwood.cli import main
main()
"""


def without(*packages):
    return WITHOUT.format(packages)


def test_the_demo_needs_only_its_own_extra_and_says_that_its_table_is_made_up():
    done = python(without("pandas", "polars", "matplotlib", "onnx"), "demo", capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")
    for fact in "made up", "planted <= 2024-05-2", "pruned from", "Cross-validated accuracy":
        assert fact in done.stdout


def test_help_loads_no_heavy_library():
    done = python(without("numpy", "sklearn", "duckdb", "pyarrow"), "fit", "--help", capture_output=True)
    assert "--target" in done.stdout


@pytest.mark.parametrize(("package", "extra"), [("click", "cli"), ("duckdb", "cli"), ("matplotlib", "plot")])
def test_a_missing_extra_is_named(package, extra, tmp_path):
    done = python(without(package), "demo", "--plot", "tree.png", capture_output=True, cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: ")
    assert f"'{extra}' extra" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_progress_is_drawn_on_a_terminal(run):
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    python(
        without(), "fit", "sales.csv", "-t", "sold", stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    os.set_blocking(screen, False)
    assert b"%|" in os.read(screen, 4096)


def test_fit_says_how_it_read_each_column_and_prints_the_saved_tree(fit):
    done = fit(text())
    assert (done.failure, done.err) == (0, "")
    assert done.out.splitlines()[:5] == [
        "Read 150 rows:",
        "  price  number, 14 missing",
        "  town   3 categories (#3, Köln, o'neil)",
        "  day    date (2024-01-01 to 2024-03-01)",
        "  sold   target, 2 classes: no, yes",
    ]
    model = sapwood.load("model.json")
    assert model.export_text() in done.out
    table = model.pruning_table_
    assert f"accuracy {100 * (1 - table['validation_error'][table['chosen']][0]):.3g}%" in done.out


@pytest.mark.parametrize(
    ("content", "options"),
    [
        pytest.param(text(separator=";"), "", id="semicolons"),
        pytest.param(text(separator="\t"), "", id="tabs"),
        pytest.param(text(separator=", "), "", id="spaces"),
        pytest.param("\ufeff" + text(), "", id="byte-order mark"),
        pytest.param(text().replace("\n", "\r\n"), "", id="CRLF"),
        pytest.param(text().replace("\n", "\r\n", 40), "", id="mixed line ends"),
        pytest.param("Sales, spring\n\n" + text(), "", id="title"),
        pytest.param("Sales,2024,by,town\n" + text(), "--skip 1", id="title as wide as the header"),
        pytest.param(text([*ROWS[:9], [], [], *ROWS[9:], []]), "", id="blank rows"),
        pytest.param('"Sales; 2024";;;\n' + text(separator=";"), "", id="quoted title"),
        pytest.param(text([*ROWS[:9], ["   "], *ROWS[9:]]), "", id="a line of spaces"),
        pytest.param(("Sales,,,\n" + text()).replace("\n", ",,\n"), "", id="empty columns"),
        pytest.param(text(changed(0, lambda cell: cell and f"0{cell}")), "--numeric price", id="zeros"),
        pytest.param(text(changed(0, lambda cell: cell or "NA")), "", id="NA"),
        pytest.param(text(changed(0, lambda cell: cell and f"+{cell} ")), "", id="signs"),
        pytest.param(text(changed(2, day_first)), "", id="day first"),
        pytest.param(text(changed(0, lambda cell: cell or "-")), "--na -", id="dashes"),
        pytest.param(text(separator=";").replace(".", ","), "--decimal ,", id="decimal commas"),
        pytest.param(
            text(changed(0, lambda cell: cell and f"{float(cell):_}".replace("_", "\xa0")), ";").replace(
                ".", ","
            ),
            "--decimal ,",
            id="spaces between thousands",
        ),
        pytest.param(text().encode("cp1252"), "--encoding cp1252", id="cp1252"),
        pytest.param(text().encode("utf-16"), "--encoding utf-16", id="UTF-16"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_tree_and_predictions(run, fit, content, options):
    assert fit(text()).out == fit(content, options).out
    given = run(f"predict model.json given.csv {options.replace('--numeric price', '')}")
    assert (given.failure, given.out) == (0, run("predict model.json sales.csv").out)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (text(separator=";").replace(".", ","), "", ["'price'", "--decimal ,"]),
        (text(changed(0, lambda cell: cell and f'"{float(cell):,}"')), "", ["'price'", "--thousands"]),
        (text(changed(0, lambda cell: cell or "-")), "", ["'price'", "--na=-"]),
        (text(changed(0, lambda cell: cell and f"${cell}")), "", ["'price'", "'$943.5'"]),
        (text(changed(0, lambda cell: cell and f"{cell} kg")), "", ["'price'", "'943.5 kg'"]),
        (text().encode("cp1252"), "", ["not UTF-8", "--encoding"]),
        (text(), "--encoding klingon", ["klingon"]),
        ("Sales\nSales,2024,by,town\n" + text(), "", ["--skip 1 for 'Sales'", "--skip 2 for 'price'"]),
        ("Target,sold,,\n" + text(), "", ["--skip 0 for 'Target'", "--skip 1 for 'price'"]),
        ("Sales,,,\n" + text(header=["price", "town", "day", "Sold"]), "", ["Did you mean 'Sold'?"]),
        (text(header=["", "town", "day", "state"]).replace("yes", "sold"), "", ["'sold' below a row"]),
        (text([*ROWS, ["1", "Köln"]]), "", ["number of cells"]),
        (
            text(changed(2, lambda cell: f"0{cell[6]}/1{int(cell[9]) % 2}/2024")),
            "",
            ["'day'", "--date-format"],
        ),
        (
            text(changed(2, lambda cell: day_first(cell).replace("2024", "24"))),
            "",
            ["'day'", "--date-format"],
        ),
        (text(changed(2, lambda cell: f"{cell[8:]} Jan 2024")), "", ["'day'", "--date-format"]),
        (text(header=["price", "town", "day", "Sold"]), "", ["Did you mean 'Sold'?"]),
        (text(), "--numeric cost", ["no column 'cost'"]),
        (text(), "--task regression", ["needs numbers"]),
        (text(), "--algorithm id3 --missing learned", ["learned"]),
        (text(), "--plot tree.bmp", [".png"]),
        (text(), "--plot nowhere/tree.png", ["no folder nowhere"]),
        (text([]), "", ["no row"]),
        ("", "", ["is empty"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_what_cannot_be_read_gets_its_cause_and_no_model(fit, content, options, words):
    done = fit(content, options)
    assert all(word in done.failure for word in words), done.failure
    assert not Path("model.json").exists()


@pytest.mark.parametrize(
    "title",
    [
        "Sales 2024,,,\n",
        '\ufeff"Sales, 2024",,,\r\n,,,\r\n',
        ",,,\n,Sales,,\n\n\nExported,2024-03-02,,\n,,,\n",
        "Sales,Q1,2024,\n",
        "sold,,,\n",
        '"Sales, by town\nand day",,,\n',
        "Sales\nby town\n2024\n,,,\n",
    ],
)
def test_a_title_and_blank_rows_padded_by_a_spreadsheet_change_no_tree(run, title):
    blank = [""] * 4
    Path("saved.csv").write_bytes((title + text([blank, *ROWS[:9], blank, *ROWS[9:], blank])).encode())
    for line in "fit {} -t sold --save model.json", "check {} -t sold --rows 30":
        clean, saved = run(line.format("sales.csv")), run(line.format("saved.csv"))
        assert (saved.failure, saved.out) == (0, clean.out)
        assert saved.err == "Skipped 3 rows of nothing but separators.\n"
    # Predictions stay beside their rows, so each blank one has its own.
    clean, saved = (run(f"predict model.json {name}.csv").out.splitlines() for name in ("sales", "saved"))
    assert saved == [clean[0], saved[1], *clean[1:10], saved[1], *clean[10:], saved[1]]


def test_a_class_with_the_targets_name_is_no_header(fit):
    content = text(header=["", "town", "day", "sold"]).replace("yes", "sold")
    assert "Read 150 rows" in fit(content).out


def test_predict_answers_for_a_row_whose_every_cell_is_missing(run):
    run("fit sales.csv -t sold --save model.json")
    Path("new.csv").write_text(text([ROWS[1], ["NA"] * 4, [""] * 4]), encoding="utf-8")
    assert len(run("predict model.json new.csv").out.splitlines()) == 4


def test_the_range_of_times_has_no_idle_zeros(fit):
    out = fit(text(changed(2, lambda cell: f"{cell} 08:30:00"))).out
    assert "datetime (2024-01-01 08:30:00 to 2024-03-01 08:30:00)" in out


def test_an_id_and_rows_with_no_target_are_left_out_and_named(fit):
    rows = [[f"customer {number}", *row] for number, row in enumerate([*ROWS, ["1", "Köln", "", ""]])]
    out = fit(text(rows, header=["who", *HEADER]), "--ignore day").out
    assert "Read 150 rows, and left out 1 with no target" in out
    assert "who    left out: nearly every value differs" in out
    assert list(sapwood.load("model.json").feature_names_in_) == ["price", "town"]


@pytest.mark.parametrize(
    ("target", "options", "kind"),
    [
        (lambda number: number % 3, "", "CARTClassifier"),
        (lambda number: number % 3, "--task regression", "CARTRegressor"),
        (lambda number: number % 3, "--algorithm c45", "C45Classifier"),
        (lambda number: number % 3 / 2, "", "CARTRegressor"),
        (lambda number: number, "", "CARTRegressor"),
    ],
)
def test_the_target_picks_the_task(fit, target, options, kind):
    assert (
        "Cross-validated"
        in fit(text([[*row[:3], str(target(at))] for at, row in enumerate(ROWS)]), options).out
    )
    assert type(sapwood.load("model.json")).__name__ == kind


def test_dates_stored_as_text_in_parquet_do_not_become_categories(run):
    pd.read_csv("sales.csv").to_parquet("sales.parquet")
    assert "'day' holds dates or times as text" in run("fit sales.parquet -t sold").failure
    assert not run("fit sales.parquet -t sold --categorical day").failure


def test_predict_gives_the_models_answers_from_csv_and_parquet(run):
    run("fit sales.csv -t sold --save model.json")
    table = pd.read_csv("sales.csv", converters={"day": dt.date.fromisoformat})
    table.to_parquet("sales [1].parquet")
    model = sapwood.load("model.json")
    printed = pd.read_csv(io.StringIO(run("predict model.json sales.csv --keep town").out))
    run("predict model.json --keep town -o out.parquet", "sales [1].parquet")
    for result in printed, pd.read_parquet("out.parquet"):
        assert list(result) == ["town", "prediction", "probability_no", "probability_yes"]
        assert list(result["prediction"]) == list(model.predict(table))
        np.testing.assert_allclose(result.iloc[:, 2:], model.predict_proba(table), atol=1e-15)


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        (["01", "1", "x"], ["01", "1"]),
        (["NA", " EU", "x"], ["NA", " EU"]),
        ([True, False], ["True", "false"]),
        (pd.Categorical([7, 8, 9]), ["7", "8"]),
        (
            pd.to_datetime(["2024-01-01 10:00Z", "2024-01-01 11:00Z"]),
            ["2024-01-01 12:00:00+02:00", "2024-01-01 11:00:00"],
        ),
        (pd.to_timedelta([1, 3], "h"), ["01:00:00", "03:00:00"]),
    ],
)
def test_predict_reads_columns_by_the_models_types(run, values, cells):
    table = pd.DataFrame({"x": values, "unused": 1})
    sapwood.CARTClassifier().fit(table, range(len(table))).save("model.json")
    Path("new.csv").write_text("\n".join(["x", *cells]))
    assert [line[0] for line in run("predict model.json new.csv").out.splitlines()[1:]] == ["0", "1"]


def test_predict_says_when_categories_are_new(run):
    run("fit sales.csv -t sold --save model.json")
    Path("new.csv").write_text(text(changed(1, str.upper)), encoding="utf-8")
    assert "'town': 100 cells counted as missing" in run("predict model.json new.csv").err


def test_predict_writes_no_formula(run):
    labels = ["=SUM(A1)", "-", "<=50K"]
    sapwood.CARTClassifier().fit(pd.DataFrame({"x": [1, 2, 3]}), labels).save("model.json")
    Path("new.csv").write_text("x\n1\n2\n3\n")
    done = run("predict model.json new.csv")
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(done.out))] == ["'=SUM(A1)", "-", "<=50K"]
    assert "formulas" in done.err


def test_a_failed_predict_leaves_the_files_as_they_were(run):
    run("fit sales.csv -t sold --save model.json")
    Path("bad.csv").write_text(text(changed(0, lambda cell: cell or "cheap")), encoding="utf-8")
    Path("out.csv").write_text("earlier")
    assert "'cheap'" in run("predict model.json bad.csv -o out.csv").failure
    assert "overwrite" in run("predict model.json sales.csv -o ./sales.csv").failure
    assert run("predict sales.csv model.json -o out.csv").failure.startswith("Error: ")
    assert (Path("out.csv").read_text(), Path("sales.csv").read_text("utf-8")) == ("earlier", text())
    assert len(os.listdir()) == 4


def test_show_writes_every_format(run):
    run("fit sales.csv -t sold --save model.json --plot tree.svg --plot-pruning pruning.pdf")
    model = sapwood.load("model.json")
    assert run("show model.json").out == model.export_text()
    assert run("show model.json -f rules").out.strip() == str(model.rules()).strip()
    for name in "tree.png", "tree.dot", "tree.html", "tree.onnx":
        assert run(f"show model.json -o {name}").failure == 0
    marks = {"tree.svg": b"<svg", "pruning.pdf": b"%PDF", "tree.png": b"PNG", "tree.dot": b"digraph"}
    assert all(mark in Path(name).read_bytes() for name, mark in marks.items())
    assert Path("tree.html").read_text().strip() == model.to_html().strip()
    database = duckdb.connect()
    database.execute("CREATE TABLE sales AS FROM 'sales.csv'")
    found = database.sql(run("show model.json -f sql --table main.sales").out).fetchall()
    assert [row[0] for row in found] == [
        line.split(",")[0] for line in run("predict model.json sales.csv").out.split()[1:]
    ]
    onnxruntime = pytest.importorskip("onnxruntime")
    assert len(onnxruntime.InferenceSession("tree.onnx").get_inputs()) == 3


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_check_finds_that_the_reference_agrees(run, algorithm):
    done = run(f"check sales.csv -t sold --rows 60 -a {algorithm}")
    assert done.failure == 0, done.out
    assert "60 of 150 rows" in done.out


def test_check_fails_if_the_trees_differ(run, monkeypatch):
    monkeypatch.setattr(sapwood, "cross_check", lambda *given: SimpleNamespace(ok=False))
    assert run("check sales.csv -t sold").failure == 1
