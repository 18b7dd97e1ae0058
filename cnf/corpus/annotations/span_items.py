"""Spans as JSON has them: dicts or triples, under whatever names a tool gives their parts."""

import numbers
import re
from collections.abc import Iterator
from typing import Any

from cnf.corpus.annotations.document import Place
from cnf.corpus.annotations.offsets import GivenSpan

Record = dict[str, Any]
LEFT_OUT_ANSWERS = ("reject", "ignore")  # Prodigy's
_UNWRITABLE = re.compile(r"[\0-\x1f\ud800-\udfff]")


def is_list_of(kind: Any, value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, kind) for item in value)


def first_of(item: Record, *keys: str) -> Any:
    return next((item[key] for key in keys if key in item), None)


def without(record: Record, *keys: str | None) -> Record:
    return {key: value for key, value in record.items() if key not in keys}


def require_label(label: str, place: Place) -> str:
    if not label.strip() or _UNWRITABLE.search(label):
        raise place.error(f"the label {label!r} is empty, or holds a control character")
    return label


def _fields(item: Any) -> tuple[Any, Any, Any, Any]:
    """Its start, end, label or labels, and text; None for any that it lacks."""
    if hasattr(item, "_asdict"):  # cnf.Span
        item = item._asdict()
    if isinstance(item, dict):
        start = first_of(item, "start", "start_offset")
        end = first_of(item, "end", "end_offset")
        return start, end, first_of(item, "label", "labels", "type"), item.get("text")
    if isinstance(item, list | tuple) and len(item) == 3:
        return item[0], item[1], item[2], None
    return None, None, None, None


def _is_offset(value: Any) -> bool:
    if isinstance(value, float):  # as a table with gaps makes of whole numbers
        return value.is_integer()
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def given_spans(items: Any, place: Place) -> Iterator[GivenSpan]:
    if not isinstance(items, list | tuple):
        raise place.error(f"its spans must be a list, not {str(items)[:40]}")
    for item in items:
        if isinstance(item, dict) and item.get("answer") in LEFT_OUT_ANSWERS:
            continue
        start, end, labels, text = _fields(item)
        labels = labels if isinstance(labels, list) else [labels]
        if not (_is_offset(start) and _is_offset(end) and labels and is_list_of(str | int, labels)):
            raise place.error(f"the span {str(item)[:80]} needs a start and an end, as whole numbers, and a label")
        own_text = text if isinstance(text, str) else None
        for label in labels:
            yield GivenSpan(int(start), int(end), require_label(str(label), place), own_text, place)
