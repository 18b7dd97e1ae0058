import click

from cnf.cli.common import reading_option, threads_option, write_output
from cnf.corpus.text import encoded
from cnf.features.template import read_template
from cnf.model.file import load_model
from cnf.tagging.tagger import Tagger


@click.command()
@click.argument("paths", nargs=-1, metavar="[TEMPLATE MODEL] [FILE]...")
@click.option("-m", "--model", metavar="MODEL", help="The model; columns are then joined by tabs.")
@click.option("-o", "--output", metavar="FILE", help="Write here instead of standard output.")
@reading_option("encoding")
@threads_option
def command(
    paths: tuple[str, ...], model: str | None, output: str | None, encoding: str | None, threads: int
) -> None:
    """Add a column of labels to each FILE, or to standard input.

    \b
    cnftagger TEMPLATE MODEL [FILE]...   joins the columns with spaces
    cnftagger -m MODEL [FILE]...         joins them with tabs, as crf_test does
    """
    if model is not None:
        template_path, files, separator = None, list(paths), b"\t"
    elif len(paths) >= 2:
        (template_path, model, *files), separator = paths, b" "
    else:
        raise click.UsageError("give TEMPLATE MODEL, or -m MODEL")
    tagger = Tagger(load_model(model), model)
    if template_path is not None:
        read_template(template_path).for_vectors(bool(tagger.template.of_kind("v"))).require_same_features(
            tagger.template
        )
    encoding = encoding or tagger.options.encoding
    parts = (part for file in files or ["-"] for part in tagger.tag_file(file, separator, threads, encoding))
    write_output(encoded(parts, encoding), output, [*paths, model])
