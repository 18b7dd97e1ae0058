from typing import Any

import click

from cnf.api.model import load
from cnf.api.tagging import load_with_template, tag_files
from cnf.cli.common import borrowed_options, encoder_place_option, output_to, threads_option
from cnf.errors import CnfError
from cnf.options.declarations import READING, parse_value
from cnf.options.values import COST
from cnf.storage.reading import holds_model
from cnf.tagging.printer import Layout


def _checked_factor(context: click.Context, parameter: click.Parameter, value: str) -> float:
    return parse_value(COST, "-c", value)


@click.command()
@click.argument("paths", nargs=-1, metavar="[TEMPLATE MODEL] [FILE]...")
@click.option("-m", "--model", "model_path", metavar="MODEL", help="The model, of cnf or of CRF++.")
@click.option(
    "-v", "--verbose", type=click.IntRange(0), default=0, metavar="N", help="1: add probabilities; 2: of every label."
)
@click.option("-n", "--nbest", type=int, default=0, metavar="N", help="Print the N best label sequences.")
@click.option(
    "-c", "--cost-factor", default="1", callback=_checked_factor, metavar="X", help="Multiply every score by X."
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["columns", "jsonl"]),
    help="By default, columns for columns, and JSON lines for text.",
)
@click.option("--forced", is_flag=True, help="Obey the last column: a label, A|B, or ? for any.")
@borrowed_options("threshold", "overlap", "beam", "tokens", "context", *READING)
@encoder_place_option
@threads_option
def command(
    paths: tuple[str, ...],
    model_path: str | None,
    output: str | None,
    form: str | None,
    verbose: int,
    nbest: int,
    forced: bool,
    sentences: str | None,
    **options: Any,
) -> None:
    """Add a column of labels to each FILE, or to standard input; or find the spans in its texts.

    \b
    cnftagger TEMPLATE MODEL [FILE]...   joins the columns with spaces
    cnftagger -m MODEL [FILE]...         joins them with tabs, as crf_test does
    """
    if model_path is not None:
        template = None
        files = list(paths)
    elif len(paths) >= 2:
        template, model_path, *files = paths
    else:
        raise click.UsageError("give TEMPLATE MODEL, or -m MODEL")
    model = load(model_path) if template is None else load_with_template(template, model_path)
    if output and holds_model(output):
        raise CnfError("is a model, so it is left alone; -o names the file for the tagged text", output)
    files = files or ["-"]
    layout = Layout(b"\t" if template is None else b" ", form or "same", verbose, nbest)
    with output_to(output, [*paths, model_path, *files]) as write:
        tag_files(model, files, write, layout, forced, sentence_column=sentences, **options)
