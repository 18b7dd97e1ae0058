"""Label Studio's tasks. The user chooses the names of their texts and of their controls."""

from typing import Any

from cnf.corpus.annotations.document import Place
from cnf.corpus.annotations.span_items import Record, is_list_of

ANNOTATION_KEYS = ("annotations", "completions")
_REMARKS = ("choices", "textarea", "rating", "number", "datetime")  # kinds of result that only describe a span
_OWN_KEYS = ("created_at", "updated_at", "annotator")  # of JSON-MIN


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict)


def results_of(task: Record, place: Place) -> list[Record] | None:
    """Those that are spans, in the ground truth or else the last annotation. None if it has none that is done."""
    annotations: list[Record] = next((task[key] for key in ANNOTATION_KEYS if task.get(key)), [])
    if not is_list_of(dict, annotations):
        raise place.error("its annotations are not a list of annotations")
    done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    if not done:
        return None
    results = next((annotation for annotation in done if annotation.get("ground_truth")), done[-1]).get("result", [])
    if not is_list_of(dict, results):
        raise place.error("an annotation's result is not a list of results")
    with_values = (result for result in results if isinstance(result.get("value"), dict))
    return [result for result in with_values if "start" in result["value"] and result.get("type") not in _REMARKS]


def span_of(result: Record) -> Record:
    """A taxonomy's label is its path."""
    value = result["value"]
    labels = value.get(str(result.get("type")), value.get("labels"))
    if is_list_of(list, labels):
        labels = ["/".join(map(str, path)) for path in labels]
    return value | {"labels": labels}


def text_among(fields: Record, spans: list[Any], targets: set[str], place: Place) -> str:
    """The field that the results point to; else the one called text; else the only one that could hold the spans."""
    strings = {key: value for key, value in fields.items() if isinstance(value, str) and key not in _OWN_KEYS}
    if len(targets) > 1:
        raise place.error(f"it has spans in several texts, {', '.join(sorted(targets))}; export one at a time")
    for key in [*targets, "text"]:
        if key in strings:
            return strings[key]
    pieces = [span["text"] for span in spans if isinstance(span.get("text"), str)]
    holders = [text for text in strings.values() if all(piece in text for piece in pieces)]
    if len(holders) != 1:
        raise place.error(f"it has no one text among the strings {list(strings)}; call the annotated one text")
    return holders[0]


def control_keys(record: Record) -> list[str]:
    """In a JSON-MIN export, each control has its spans under its own name."""
    lists = {key: value for key, value in record.items() if value and is_list_of(dict, value)}
    return [key for key, spans in lists.items() if all("labels" in span and "start" in span for span in spans)]
