"""A JSON record as a document. Its shape is told by what it holds."""

import re
from typing import Any

from cnf.corpus.annotations import label_studio
from cnf.corpus.annotations.document import ANNOTATED, Document, Mentions, Place, is_pair
from cnf.corpus.annotations.offsets import OffsetReader
from cnf.corpus.annotations.span_items import LEFT_OUT_ANSWERS, Record, first_of, given_spans, is_list_of, without
from cnf.corpus.annotations.token_records import by_characters, has_tokens, of_tokens, tag_key, token_extents

GOLD = "gold"  # where the tagger puts the spans that came with its input
_SPAN_KEYS = ("spans", "entities", "ents")
_SHARED_KEYS = ("label", "labels", "annotations")  # which may also hold a text's class
_SHAPES = '{"text": ..., "spans": [{"start": 0, "end": 4, "label": "X"}]}, or "tokens" with "tags"'


def _as_record(value: Any, place: Place) -> Record:
    if is_pair(value):
        text, annotations = value
        value = {"text": text, **(annotations if isinstance(annotations, dict) else {"entities": annotations})}
    if not isinstance(value, dict):
        raise place.error(f"{str(value)[:40]!r} is no record; write {_SHAPES}")
    if isinstance(value.get("spans"), dict) and is_list_of(list, list(value["spans"].values())):  # spaCy's groups
        value = value | {"spans": [span for group in value["spans"].values() for span in group]}
    return value


def _span_keys(record: Record) -> list[str]:
    """Those that hold its spans."""
    usual = [key for key in _SPAN_KEYS + _SHARED_KEYS if is_list_of(dict | list | tuple, record.get(key))]
    if "spans" in usual and (GOLD in record or ANNOTATED in record):  # the tagger's own
        return ["spans"]
    return label_studio.control_keys(record) or [key for key in usual if record[key]][:1] or usual[:1]


def _require_no_garbled_spans(record: Record, place: Place) -> None:
    """For a record in which no spans were found."""
    for key in _SPAN_KEYS + _SHARED_KEYS:
        value = record.get(key)
        looks_like_spans = re.match(r"\[\s*(?:[{(\[]|\d+,\s*\d+,\s*['\"])|\{", str(value))
        if value and (key in _SPAN_KEYS or looks_like_spans):
            raise place.error(f"what it has as {key} is not a list of spans; write {_SHAPES}")


class RecordReader:
    """For the records of one file."""

    def __init__(self, offsets: str | None, needs_spans: bool = True) -> None:
        """Unless it `needs_spans`, what cannot be read as spans or tags is just another key."""
        self._offsets = OffsetReader(offsets)
        self._needs_spans = needs_spans

    def mentions(self, text: str, items: Any, place: Place, is_from_browser: bool = False) -> Mentions:
        return self._offsets.mentions(text, list(given_spans(items, place)), is_from_browser)

    def _of_task(self, task: Record, place: Place) -> Document:
        results = label_studio.results_of(task, place)
        spans = list(map(label_studio.span_of, results or []))
        targets = {str(result["to_name"]) for result in results or [] if "to_name" in result}
        text = label_studio.text_among(task["data"], spans, targets, place)
        if results is None:
            return Document(text, place, keys={**task, ANNOTATED: False}, is_left_out=True)
        mentions = self.mentions(text, spans, place, is_from_browser=True)
        return Document(text, place, mentions, without(task, *label_studio.ANNOTATION_KEYS))

    def _of_tags(self, record: Record, place: Place) -> Document:
        key = tag_key(record, place)
        if key and not self._needs_spans and not is_list_of(str, record[key]):
            key = None
        return of_tokens(record, key, place)

    def _of_text(self, record: Record, span_keys: list[str], place: Place) -> Document:
        items = [item for key in span_keys for item in record[key]]
        text = first_of(record, "text", "data")
        if not isinstance(text, str) and label_studio.control_keys(record):
            text = label_studio.text_among(record, items, set(), place)
        spans = list(given_spans(items, place))
        others = without(record, *span_keys)
        if has_tokens(record) and (not isinstance(text, str) or token_extents(record["tokens"], text)):
            document = of_tokens(others, None, place)
            spans = by_characters(spans, record, document.tokens or [])
        elif isinstance(text, str):
            document = Document(text, place, keys=without(others, "text"))
        else:
            raise place.error(
                f"this record has no text, but {', '.join(map(str, record)) or 'no keys'}; write {_SHAPES}"
            )

        if not span_keys and self._needs_spans:
            _require_no_garbled_spans(record, place)
        if not span_keys and record.get("answer") != "accept":
            return document
        is_from_browser = span_keys[:1] not in (["spans"], ["ents"]) and not is_list_of(
            list | tuple, record.get("entities")
        )
        return document._replace(mentions=self._offsets.mentions(document.text, spans, is_from_browser))

    def document(self, value: Any, place: Place) -> Document:
        record = _as_record(value, place)
        if label_studio.is_task(record) and not isinstance(record.get("text"), str):
            return self._of_task(record, place)
        if record.get("answer") in LEFT_OUT_ANSWERS:
            bare = without(record, *_SPAN_KEYS, *_SHARED_KEYS)
            return self._of_text(bare, [], place)._replace(keys=without(record, "text"), is_left_out=True)
        span_keys = _span_keys(record)
        has_spans = GOLD in record or any(record[key] for key in span_keys)
        if has_tokens(record) and not has_spans and tag_key(record, place):
            return self._of_tags(record, place)
        return self._of_text(record, span_keys, place)
