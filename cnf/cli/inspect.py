import json
from collections.abc import Iterator
from typing import Any

import click

from cnf.api.inspection import describe, explain
from cnf.api.model import load
from cnf.cli.common import borrowed_options, encoder_place_option, output_to
from cnf.evaluation.report import aligned
from cnf.options.declarations import READING
from cnf.system.encoding import to_bytes


def _transition_table(transitions: dict[str, dict[str, float | None]]) -> str:
    if not transitions:
        return ""
    rows = [["from \\ to", *transitions["(start)"]]]
    for state, weights in transitions.items():
        rows.append([state, *("." if weight is None else f"{weight:.1f}" for weight in weights.values())])
    return aligned(rows)


def _sections(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Template", facts["template"].strip("\n") + "\n"
    yield "Options", "".join(f"{name.replace('_', '-')} {value}\n" for name, value in facts["options"].items())
    yield "Encoder", "".join(f"{name} {value}\n" for name, value in facts.get("encoder", {}).items() if value)
    yield f"Labels ({facts['scheme']})" if facts["scheme"] else "Labels", " ".join(facts["labels"]) + "\n"
    yield "Calibration", "factor {factor:.3f}  shift {shift:.3f}\n".format_map(facts["calibration"])
    yield "Sizes", "".join(f"{size:>12,}  {name}\n" for name, size in facts["sizes"].items())
    yield "Gates", "".join(f"{gate:.3f}  {line}\n" for line, gate in facts["gates"].items())
    yield "Transitions", _transition_table(facts["transitions"])
    for label, features in facts["features"].items():
        yield f"Strongest for {label}", "".join(f"{item['weight']:8.3f}  {item['feature']}\n" for item in features)


def _model_text(facts: dict[str, Any]) -> str:
    return "\n".join(f"== {title} ==\n{body}" for title, body in _sections(facts) if body)


def _sentence_text(tokens: list[dict[str, Any]], top: int) -> str:
    lines = []
    for token in tokens:
        lines.append("{token}  {label}  probability {probability:.3f}  score {score:.3f}".format_map(token))
        parts = list(token["features"].items())
        if rest := parts[top:]:
            parts[top:] = [(f"({len(rest)} more)", sum(weight for _, weight in rest))]
        lines += [f"  {weight:+8.3f}  {name}" for name, weight in parts]
    return "\n".join(lines) + "\n\n"


@click.command()
@click.argument("model_path", metavar="MODEL")
@click.argument("file", required=False)
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Features to list for each label or token."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with FILE, a line for each sentence.")
@borrowed_options("tokens", "context", *READING)
@encoder_place_option
def command(model_path: str, file: str | None, top: int, as_json: bool, sentences: str | None, **options: Any) -> None:
    """Show what MODEL has learned or, for the sentences in FILE, what each feature adds to each decision."""
    model = load(model_path)
    with output_to() as write:
        if file is None:
            facts = describe(model, top)
            write(to_bytes(json.dumps(facts, indent=2) + "\n" if as_json else _model_text(facts)))
        else:
            for tokens in explain(model, file, sentence_column=sentences, **options):
                write(to_bytes(json.dumps(tokens) + "\n" if as_json else _sentence_text(tokens, top)))
