"""The subcommands: their arguments, and the order of their steps."""

import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

import sapwood
from sapwood.atomic import replacing
from sapwood.cli import demo as made_up
from sapwood.cli.options import INPUT, OUTPUT, CsvFormat, Recipe, csv_options, keep_option, recipe_options
from sapwood.cli.showing import FIGURES, FORMATS, PICTURES, View, format_of

_SAVE = click.option("--save", type=OUTPUT, metavar="MODEL", help="Save the model as JSON.")
_PLOT = click.option(
    "--plot", type=OUTPUT, metavar="FILE", help="Draw the tree: .png, .svg, .pdf, .html or .dot."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sapwood", message="%(prog)s %(version)s")
def command() -> None:
    """Fit, read and ship decision trees. Start with: sapwood demo"""


@command.command()
@_SAVE
@_PLOT
@click.option(
    "--save-table", type=OUTPUT, metavar="FILE", help="Write the table as CSV, to try the other commands."
)
def demo(save: Path | None, plot: Path | None, save_table: Path | None) -> None:
    """Fit, prune and print a tree on a made-up table."""
    _check_outputs([], [save, plot, save_table])
    click.echo(
        f"This table is made up: {made_up.ROWS} saplings, and whether each lived through its first year.\n"
    )
    with TemporaryDirectory() as folder:
        data = Path(folder, "saplings.csv")
        made_up.write_table(data)
        _fit(
            data,
            CsvFormat(),
            Recipe(made_up.TARGET, pruning="cv_1se"),
            save,
            [View(format_of(plot, PICTURES), plot)] if plot else [],
        )
    if save_table:
        with replacing(save_table) as temporary:
            made_up.write_table(temporary)
        click.echo(f"Wrote {save_table}.")
    click.echo("\nFor a table of your own: sapwood fit DATA.csv --target COLUMN")


@command.command()
@click.argument("data", type=INPUT)
@recipe_options
@_SAVE
@_PLOT
@click.option(
    "--plot-pruning", type=OUTPUT, metavar="FILE", help="Draw error against leaves: .png, .svg or .pdf."
)
@csv_options
def fit(
    data: Path,
    recipe: Recipe,
    csv: CsvFormat,
    save: Path | None,
    plot: Path | None,
    plot_pruning: Path | None,
) -> None:
    """Fit a tree to a CSV or Parquet file, prune it, and print it with its cross-validated score."""
    _check_outputs([data], [save, plot, plot_pruning])
    views = [View(format_of(plot, PICTURES), plot)] if plot else []
    if plot_pruning:
        if not recipe.pruning.startswith("cv"):
            raise ValueError("--plot-pruning needs --pruning cv or cv_1se.")
        views.append(View(format_of(plot_pruning, FIGURES), plot_pruning, of_pruning=True))
    _fit(data, csv, recipe, save, views)


@command.command()
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@click.option(
    "-o", "--output", type=OUTPUT, metavar="FILE", help="A .csv or .parquet file, in place of printing."
)
@keep_option
@csv_options
def predict(model: Path, data: Path, output: Path | None, keep: Sequence[str], csv: CsvFormat) -> None:
    """Predict for each row of a CSV or Parquet file, with a probability for each class."""
    from sapwood.cli import predicting

    _check_outputs([model, data], [output])
    predicting.write(predicting.predictions(sapwood.load(model), data, csv, keep), output)


@command.command()
@click.argument("model", type=INPUT)
@click.option(
    "-f", "--format", "form", type=click.Choice(FORMATS), help="By default, the output's suffix, or text."
)
@click.option("-o", "--output", type=OUTPUT, metavar="FILE", help="A file, in place of printing.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Text and pictures: show no deeper.")
@click.option(
    "--pruning", "of_pruning", is_flag=True, help="Draw error against leaves, in place of the tree."
)
@click.option(
    "--table", default="data", show_default=True, metavar="NAME", help="SQL: the table, or schema.table."
)
@click.option(
    "--dialect",
    type=click.Choice(["duckdb", "sqlite", "postgres"]),
    default="duckdb",
    show_default=True,
    help="SQL: the engine.",
)
@click.option(
    "--duration-unit", type=click.Choice(["s", "ms", "us", "ns"]), help="SQLite: what durations count."
)
@keep_option
def show(model: Path, form: str | None, output: Path | None, **settings: Any) -> None:
    """Write a saved model as text, rules, a picture, a web page, SQL or ONNX."""
    _check_outputs([model], [output])
    form = form or (format_of(output, FORMATS) if output else "text")
    if settings["of_pruning"] and form not in FIGURES:
        raise ValueError("--pruning draws a figure. Name a .png, .svg or .pdf file with --output.")
    View(form, output, **settings).write(sapwood.load(model))


@command.command()
@click.argument("data", type=INPUT)
@recipe_options
@click.option(
    "--rows",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    metavar="N",
    help="Draw this many rows from a larger table, since the reference is slow.",
)
@csv_options
def check(data: Path, recipe: Recipe, rows: int, csv: CsvFormat) -> None:
    """Compare the tree with the plain-Python reference's. Exits with 1 if they differ."""
    import numpy as np

    from sapwood.cli.training import Training
    from sapwood.table import learn

    training = Training.read(data, csv, recipe)
    total = training.features.num_rows
    drawn = np.sort(np.random.default_rng(0).permutation(total)[:rows])
    # Ids are judged on the whole table: in a sample, any column of many values looks like one.
    schema, _ = training.run(lambda model, X, y: learn(X, model.categorical_features))
    categorical = [column.name for column in schema.columns if column.kind == "category"] or None
    for name, reason in training.left_out.items():
        click.echo(f"Left out {name!r}: {reason}.")
    click.echo(f"Checking on {len(drawn):,} of {total:,} rows.")
    result = training.run(
        lambda model, X, y: sapwood.cross_check(
            model.set_params(categorical_features=categorical), X.take(drawn), y.take(drawn)
        )
    )
    click.echo(str(result))
    sys.exit(0 if result.ok else 1)


def _fit(data: Path, csv: CsvFormat, recipe: Recipe, save: Path | None, views: Sequence[View]) -> None:
    from sapwood.cli import report
    from sapwood.cli.training import Training

    training = Training.read(data, csv, recipe)
    model = training.run(lambda estimator, X, y: estimator.fit(X, y), verbose=sys.stderr.isatty())
    # The files come first, so that a reader who stops early, as `head` does, cannot cost the model.
    if save:
        model.set_params(verbose=0).save(save)
    for view in views:
        view.write(model)
    click.echo(
        "\n\n".join(
            [report.columns(model, training), model.export_text().rstrip(), report.score(model, training)]
        )
    )
    for path in filter(None, [save, *(view.path for view in views)]):
        click.echo(f"Wrote {path}.")


def _check_outputs(inputs: Sequence[Path], outputs: Sequence[Path | None]) -> None:
    """Refuse, before any work, a file that could not be written or would destroy another of the command's."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
        if path.resolve() in taken or any(path.exists() and path.samefile(other) for other in inputs):
            raise ValueError(
                f"Writing {path} would overwrite another file of this command. Choose another name."
            )
        taken.add(path.resolve())
