import click

from cnf.cli.common import reading_option, write_output
from cnf.evaluation.report import latex_report, text_report
from cnf.evaluation.scores import score_file


@click.command()
@click.argument("file", default="-")
@click.option(
    "-d", "--delimiter", metavar="REGEX", help="What separates columns; by default, spaces or tabs."
)
@click.option("-r", "--raw", is_flag=True, help="Take each label but the outside one as a span of one token.")
@click.option("-o", "--outside", default="O", metavar="LABEL", help="One more label that marks no span.")
@click.option("-l", "--latex", is_flag=True, help="Print a LaTeX table.")
@click.option("-q", "--quiet", is_flag=True, help="Print only the overall figures.")
@reading_option("encoding")
def command(
    file: str, delimiter: str | None, raw: bool, outside: str, latex: bool, quiet: bool, encoding: str | None
) -> None:
    """Score FILE, or standard input, whose last two columns are the gold and the guessed label."""
    scores = score_file(file, delimiter, raw, outside, encoding)
    write_output([(latex_report if latex else text_report)(scores, quiet)])
