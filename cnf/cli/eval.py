import json
from typing import Any

import click

from cnf.api.data import parse_dialect
from cnf.api.scoring import parse_rules, score_file
from cnf.cli.common import borrowed_options, output_to
from cnf.evaluation import report
from cnf.evaluation.scores import Scores


def _as_json(scores: Scores, layers: int, interval: bool, confusion: bool) -> bytes:
    facts = scores.as_dict()
    if layers > 1 or scores.inner:
        facts["inner"] = {"gold": scores.inner, "correct": scores.inner_correct, "recall": scores.inner_recall}
    if interval:
        facts["f1_interval"] = scores.interval()
    if confusion:
        for (gold, guess), tokens in sorted(scores.confusion.items()):
            facts.setdefault("confusion", {}).setdefault(gold, {})[guess] = tokens
    return json.dumps(facts, indent=2).encode() + b"\n"


def _as_text(scores: Scores, layers: int, interval: bool, confusion: bool, latex: bool, quiet: bool) -> bytes:
    text = report.latex_report(scores, quiet) if latex else report.text_report(scores, quiet)
    if (layers > 1 or scores.inner) and not latex and not quiet:
        text += report.inner_report(scores)
    if interval:
        text += report.interval_report(scores)
    if confusion:
        text += b"\n" + report.confusion_report(scores)
    return text


@click.command()
@click.argument("file", default="-")
@click.option("-d", "--delimiter", metavar="REGEX", help="What separates columns; by default, spaces or tabs.")
@click.option("-r", "--raw", is_flag=True, help="Take each label but the outside one as a span of one token.")
@click.option("--scheme", metavar="io", help="Read runs of one label as spans, although no label is outside.")
@click.option("-o", "--outside", metavar="LABEL", help="One more label that marks no span.")
@click.option("-l", "--latex", is_flag=True, help="Print a LaTeX table.")
@click.option("-q", "--quiet", is_flag=True, help="Print only the overall figures.")
@click.option("--layers", type=click.IntRange(1, 100), default=1, metavar="N", help="N gold columns, then N guessed.")
@click.option("--strict", is_flag=True, help="Count only spans that are well formed in the gold labels' scheme.")
@click.option("--interval", is_flag=True, help="Add a 95% bootstrap interval for F1.")
@click.option("--confusion", is_flag=True, help="Add a table of gold against guessed labels.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--html", metavar="FILE", help="Also write a page for exploring the errors.")
@borrowed_options("encoding", "separator", "columns", "sentences")
def command(
    file: str,
    delimiter: str | None,
    raw: bool,
    scheme: str | None,
    outside: str | None,
    latex: bool,
    quiet: bool,
    layers: int,
    strict: bool,
    interval: bool,
    confusion: bool,
    as_json: bool,
    html: str | None,
    **options: Any,
) -> None:
    """Score FILE, or standard input, whose last two columns are the gold and the guessed label; or JSON lines."""
    rules = parse_rules(layers, raw, scheme, outside, strict)
    dialect = parse_dialect(options)
    if html:
        from cnf.evaluation.page import ErrorPage, require_page_or_nothing

        require_page_or_nothing(html)
        with output_to(html, [file]) as write:
            page = ErrorPage()
            scores = score_file(file, rules, dialect, delimiter, details=True, watch=page.add)
            write(page.render(scores))
    else:
        scores = score_file(file, rules, dialect, delimiter, details=interval or confusion)
    with output_to() as write:
        if as_json:
            write(_as_json(scores, layers, interval, confusion))
        else:
            write(_as_text(scores, layers, interval, confusion, latex, quiet))
