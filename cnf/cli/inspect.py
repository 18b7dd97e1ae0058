import json
from collections.abc import Iterator
from typing import Any

import click

from cnf.cli.common import borrowed_options, output_to
from cnf.corpus.formats.base import Dialect
from cnf.corpus.reader import read_tables
from cnf.evaluation.report import aligned
from cnf.storage.reading import load_model
from cnf.system.encoding import to_bytes
from cnf.tagging.explanation import Explainer
from cnf.tagging.inspection import describe
from cnf.tagging.tagger import Tagger


def _sections(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Template", facts["template"].strip("\n") + "\n"
    yield ("Options", "".join(f"{name.replace('_', '-')} {value}\n" for name, value in facts["options"].items()))
    yield "Labels" + (f" ({facts['scheme']})" if facts["scheme"] else ""), " ".join(facts["labels"]) + "\n"
    yield "Sizes", "".join(f"{size:>12,}  {name}\n" for name, size in facts["sizes"].items())
    yield "Gates", "".join(f"{gate:.3f}  {line}\n" for line, gate in facts["gates"].items())
    rows = [
        [name, *("." if w is None else f"{w:.1f}" for w in row.values())] for name, row in facts["transitions"].items()
    ]
    yield ("Transitions", aligned([["from \\ to", *list(facts["transitions"])[:-1], "(end)"], *rows]) if rows else "")
    for label, features in facts["features"].items():
        yield (f"Strongest for {label}", "".join(f"{item['weight']:8.3f}  {item['feature']}\n" for item in features))


def _sentence_text(tokens: list[dict[str, Any]], top: int) -> str:
    lines = []
    for token in tokens:
        lines.append(
            f"{token['token']}  {token['label']}  probability {token['probability']:.3f}  score {token['score']:.3f}"
        )
        parts = list(token["features"].items())
        if len(parts) > top:
            parts[top:] = [(f"({len(parts) - top} more)", sum(weight for _, weight in parts[top:]))]
        lines += [f"  {weight:+8.3f}  {name}" for name, weight in parts]
    return "\n".join(lines) + "\n\n"


@click.command()
@click.argument("model")
@click.argument("file", required=False)
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Features to list for each label or token."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with FILE, a line for each sentence.")
@borrowed_options("encoding", "separator")
def command(model: str, file: str | None, top: int, as_json: bool, encoding: str | None, separator: str | None) -> None:
    """Show what MODEL has learned or, for the sentences in FILE, what each feature adds to each decision."""
    tagger = Tagger(load_model(model), model)
    with output_to(None) as write:
        if file is None:
            facts = describe(tagger, top)
            sections = (f"== {title} ==\n{body}" for title, body in _sections(facts) if body)
            write(to_bytes(json.dumps(facts, indent=2) + "\n" if as_json else "\n".join(sections)))
            return
        explainer = Explainer(tagger)
        for table in read_tables(file, tagger.dialect(Dialect(encoding, separator))):
            for tokens in explainer.explain(table) if table.tokens else []:
                write(to_bytes(json.dumps(tokens) + "\n" if as_json else _sentence_text(tokens, top)))
