from typing import Any

import click

from cnf.cli.common import borrowed_options, output_to, threads_option
from cnf.corpus.formats.base import Dialect
from cnf.errors import CnfError, OptionError
from cnf.features.template_file import read_template
from cnf.options.values import COST
from cnf.storage.reading import holds_model, load_model
from cnf.tagging.output import Request, tag_file
from cnf.tagging.tagger import Tagger


def _factor(context: click.Context, parameter: click.Parameter, value: str) -> float:
    try:
        return float(COST(value))
    except ValueError as wanted:
        raise OptionError(f"-c must be {wanted}, not '{value}'") from None


@click.command()
@click.argument("paths", nargs=-1, metavar="[TEMPLATE MODEL] [FILE]...")
@click.option("-m", "--model", metavar="MODEL", help="The model, of cnf or of CRF++.")
@click.option(
    "-v", "--verbose", type=click.IntRange(0), default=0, metavar="N", help="1: add probabilities; 2: of every label."
)
@click.option("-n", "--nbest", type=int, default=0, metavar="N", help="Print the N best label sequences.")
@click.option(
    "-c", "--cost-factor", "factor", default="1", callback=_factor, metavar="X", help="Multiply every score by X."
)
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@click.option("--format", "form", type=click.Choice(["columns", "jsonl"]), help="By default, that of the input.")
@click.option("--forced", is_flag=True, help="Obey the last column: a label, A|B, or ? for any.")
@borrowed_options("threshold", "overlap", "encoding", "separator", "predict")
@threads_option
def command(
    paths: tuple[str, ...],
    model: str | None,
    output: str | None,
    form: str | None,
    encoding: str | None,
    separator: str | None,
    predict: str | None,
    threshold: float | None,
    overlap: str | None,
    threads: int,
    **asked: Any,
) -> None:
    """Add a column of labels to each FILE, or to standard input.

    \b
    cnftagger TEMPLATE MODEL [FILE]...   joins the columns with spaces
    cnftagger -m MODEL [FILE]...         joins them with tabs, as crf_test does
    """
    if model is not None:
        template, files, joiner = None, list(paths), b"\t"
    elif len(paths) >= 2:
        (template_path, model, *files), joiner = paths, b" "
        template = read_template(template_path)
    else:
        raise click.UsageError("give TEMPLATE MODEL, or -m MODEL")
    tagger = Tagger(load_model(model), model).with_options(
        {k: v for k, v in [("threshold", threshold), ("overlap", overlap)] if v is not None}
    )
    if template:
        template.require_same_features(tagger.template)
    if output and holds_model(output):
        raise CnfError("is a model, so it is left alone; -o names the file for the tagged text", output)
    request = Request(joiner, form or "same", **asked)
    request.check(tagger)
    dialect = tagger.dialect(Dialect(encoding, separator, predict))
    with output_to(output, [*paths, model, *(files or ["-"])], None if form == "jsonl" else dialect.encoding) as write:
        for file in files or ["-"]:
            tag_file(tagger, file, dialect, request, threads, write)
