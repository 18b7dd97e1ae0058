import heapq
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

_WIDEST_FEATURE = 32  # characters that are lined up
_MOST_STATES_IN_TABLE = 50

Transitions = dict[str, dict[str, float | None]]


def _strongest_transitions(transitions: Transitions, top: int) -> str:
    pairs = ((weight, before, after) for before, row in transitions.items() for after, weight in row.items() if weight)
    return "".join(f"{weight:8.3f}  {after} after {before}\n" for weight, before, after in heapq.nlargest(top, pairs))


def _transition_table(transitions: Transitions) -> str:
    if not transitions:
        return ""
    rows = [["from \\ to", *transitions["(start)"]]]
    for state, weights in transitions.items():
        rows.append([state, *("." if weight is None else f"{weight:.1f}" for weight in weights.values())])
    return aligned(rows)


def _listing(rows: list[tuple[str, str, str]]) -> str:
    """A weight, a feature and what it reads, on each line."""
    width = min(_WIDEST_FEATURE, max((len(feature) for _, feature, _ in rows), default=0))
    return "".join(f"{weight}  {feature:{width}}  {reads}".rstrip() + "\n" for weight, feature, reads in rows)


def _sections(facts: dict[str, Any], top: int) -> Iterator[tuple[str, str]]:
    yield "Template", facts["template"].strip("\n") + "\n"
    yield "Options", "".join(f"{name.replace('_', '-')} {value}\n" for name, value in facts["options"].items())
    yield "Encoder", "".join(f"{name} {value}\n" for name, value in facts.get("encoder", {}).items() if value)
    yield f"Labels ({facts['scheme']})" if facts["scheme"] else "Labels", " ".join(facts["labels"]) + "\n"
    yield "Calibration", "factor {factor:.3f}  shift {shift:.3f}\n".format_map(facts["calibration"])
    yield "Sizes", "".join(f"{size:>12,}  {name}\n" for name, size in facts["sizes"].items())
    yield "Gates", "".join(f"{gate:.3f}  {line}\n" for line, gate in facts["gates"].items())
    if facts["sizes"]["states"] > _MOST_STATES_IN_TABLE:
        yield "Strongest transitions", _strongest_transitions(facts["transitions"], top)
    else:
        yield "Transitions", _transition_table(facts["transitions"])
    for label, features in facts["features"].items():
        yield (
            f"Strongest for {label}",
            _listing([(f"{item['weight']:8.3f}", item["feature"], item["reads"]) for item in features]),
        )


def _model_text(facts: dict[str, Any], top: int) -> str:
    return "\n".join(f"== {title} ==\n{body}" for title, body in _sections(facts, top) if body)


def _causes_text(causes: dict[str, float], reads: dict[str, str], top: int) -> str:
    parts = list(causes.items())
    if rest := parts[top:]:
        parts[top:] = [(f"({len(rest)} more)", sum(weight for _, weight in rest))]
    return _listing([(f"  {weight:+8.3f}", name, reads.get(name, "")) for name, weight in parts])


def _runner_up_text(tokens: list[dict[str, Any]], top: int) -> str:
    differing = [token for token in tokens if "runner_up" in token]
    if not differing:
        return ""
    probability = differing[0]["runner_up"]["path_probability"]
    total = sum(token["runner_up"]["behind_by"] for token in differing)
    text = f"== The runner-up has probability {probability:.3f} and lost by {total:.3f}; + is for the winner ==\n"
    for token in differing:
        other = token["runner_up"]
        labels = f"{token['label']} in both"
        if other["label"] != token["label"]:
            labels = f"{token['label']} over {other['label']}"
        text += f"{token['token']}  {labels}  {other['behind_by']:+.3f}\n"
        text += _causes_text(other["features"], token["reads"], top)
    return text


def _sentence_text(tokens: list[dict[str, Any]], top: int) -> str:
    text = ""
    for token in tokens:
        text += "{token}  {label}  probability {probability:.3f}  score {score:.3f}\n".format_map(token)
        text += _causes_text(token["features"], token["reads"], top)
    return text + _runner_up_text(tokens, top) + "\n"


@click.command()
@click.argument("model_path", metavar="MODEL")
@click.argument("file", required=False)
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Features to list for each label or token."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON; with FILE, a line for each sentence.")
@borrowed_options("beam", "tokens", "context", *READING)
@encoder_place_option
def command(model_path: str, file: str | None, top: int, as_json: bool, sentences: str | None, **options: Any) -> None:
    """Show what MODEL has learned or, for the sentences in FILE, what each feature adds to each decision."""
    model = load(model_path)
    with output_to() as write:
        if file is None:
            facts = describe(model, top)
            write(to_bytes(json.dumps(facts, indent=2) + "\n" if as_json else _model_text(facts, top)))
        else:
            for tokens in explain(model, file, sentence_column=sentences, **options):
                write(to_bytes(json.dumps(tokens) + "\n" if as_json else _sentence_text(tokens, top)))
