"""Train a model, to keep in memory or to save."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cnf.api import PathLike
from cnf.api.data import Data, holds_records, listed_sentences
from cnf.corpus.dialect import Dialect
from cnf.corpus.lists import Sentence, as_sentences, tables_of, with_labels
from cnf.corpus.table import Table
from cnf.errors import ModelError, OptionError, notify
from cnf.features.template import Template
from cnf.features.template_file import parse_template, read_template
from cnf.model.data import ModelData
from cnf.native.loader import LIKELY_NEXT
from cnf.options.declarations import parse_threads, share_of
from cnf.storage.reading import load_model
from cnf.storage.writing import check_destination, save_as, save_model
from cnf.system.progress import Progress
from cnf.training.fit import Interrupted, learn
from cnf.training.recipe import Recipe, Source, file_source, make_recipe

if TYPE_CHECKING:
    from cnf.api.model import Model
    from cnf.training.teaching import Teaching


def _template(template: PathLike) -> Template:
    looks_like_text = isinstance(template, str) and ("\n" in template or "[" in template)
    if looks_like_text and not os.path.exists(template):  # noqa: PTH110 (Path.exists raises on a long text)
        return parse_template(str(template).replace("\r\n", "\n"), "the template", with_warnings=True)
    return read_template(os.fspath(template))


def _source(data: Data, labels: Iterable[Sentence] | None = None, has_own_columns: bool = False) -> Source:
    if isinstance(data, str | os.PathLike):
        if labels is not None:
            raise OptionError("labels go with sentences in memory; a file has them in its last column")
        return file_source(os.fspath(data))

    def tables(dialect: Dialect) -> Iterator[Table]:
        items = list(data) if isinstance(data, Iterator) else data
        if holds_records(items):
            if labels is not None:
                raise OptionError("labels go with sentences of tokens; records have their own spans")
            from cnf.corpus.formats.documents import Documents

            return Documents(dialect).read_listed(items)
        sentences = listed_sentences(items, dialect, is_asked=has_own_columns)
        if labels is not None:
            sentences = with_labels(sentences, as_sentences(labels, "label list"))
        return tables_of(sentences)

    return Source("the sentences", tables)


def _held_out(dev: Data | float | None, labels: Iterable[Sentence] | None = None) -> Source | float | None:
    if dev is None:
        return None
    if isinstance(dev, int | float):
        return share_of("dev", dev)
    return _source(dev, labels)


def _path(path: PathLike | None) -> str | None:
    return None if path is None else os.fspath(path)


def _recipe(
    template: Template,
    options: dict[str, Any],
    vectors: PathLike | None,
    encoder: PathLike | None,
    init: "PathLike | Model | None",
) -> Recipe:
    if init is None:
        old = None
    elif isinstance(init, str | os.PathLike):
        old = load_model(os.fspath(init))
    else:
        old = init.tagger.model
    return make_recipe(template, options, _path(vectors), old, _path(encoder))


def _teaching(
    teacher: "PathLike | Model | None", unlabelled: Data | None, encoder: str | None = None
) -> "Teaching | None":
    if teacher is None and unlabelled is None and encoder is None:
        return None
    if teacher is None or unlabelled is None:
        raise OptionError("--teacher and --unlabelled go together: the model labels the file")
    from cnf.api.model import load
    from cnf.training.teaching import Teaching

    model = load(teacher) if isinstance(teacher, str | os.PathLike) else teacher
    tagger = model.tagger if encoder is None else model.tagger.with_encoder_at(encoder)
    try:
        tagger.ready([], context=None, threads=1)  # loads its encoder, so that a fault there shows at once
    except ModelError as error:
        raise ModelError(str(error).replace("--encoder", "--teacher-encoder")) from None
    if not isinstance(unlabelled, str | os.PathLike):
        unlabelled = [{"text": item} if isinstance(item, str) else item for item in unlabelled]  # type: ignore[assignment]
    return Teaching(tagger, _source(unlabelled))


def train(
    template: PathLike,
    data: Data,
    labels: Iterable[Sentence] | None = None,
    *,
    dev: Data | float | None = None,
    dev_labels: Iterable[Sentence] | None = None,
    vectors: PathLike | None = None,
    encoder: PathLike | None = None,
    init: "PathLike | Model | None" = None,
    teacher: "PathLike | Model | None" = None,
    unlabelled: Data | None = None,
    threads: int = 0,
    verbose: bool = False,
    **options: Any,
) -> "Model":
    """Train a model. `options` are the long options of cnflearn, such as hidden=64 or max_size=20.

    `template` is a path, the name of a shipped template, or a template's text. `data` is a path, or sentences
    whose tokens end in their label, unless `labels` has those. `dev` is data too, or a share to hold out.
    `unlabelled` is data or a list of texts, which the `teacher` labels.
    """
    from cnf.api.model import Model

    threads = parse_threads(threads)
    teaching = _teaching(teacher, unlabelled)
    recipe = _recipe(_template(template), options, vectors, encoder, init)
    with Progress(quiet=not verbose) as progress:
        source = _source(data, labels, has_own_columns=options.get("columns") is not None)
        return Model(learn(recipe, source, _held_out(dev, dev_labels), progress, threads, teaching))


def _save_aside(model: ModelData, path: str) -> None:
    """Half-trained weights never take a model's own name, or any file's place."""
    name = f"{path}.interrupted"
    numbers = itertools.count(2)
    while Path(name).exists():
        name = f"{path}.interrupted{next(numbers)}"
    save_model(model, name)
    notify(f"interrupted; the weights so far are in {name}")


def train_to_file(
    template_path: str,
    data: str,
    path: str,
    *,
    text_model: bool,
    dev: str | float | None,
    vectors: str | None,
    encoder: str | None,
    init: str | None,
    teacher: str | None,
    unlabelled: str | None,
    teacher_encoder: str | None,
    threads: int,
    **options: Any,
) -> None:
    """As `train`, with a log, but all that could keep the model from being saved is checked first."""
    is_discarded = Path(path).is_char_device()
    text_path = f"{path}.txt" if text_model and not is_discarded else None
    template = read_template(template_path)
    LIKELY_NEXT.append("cnf.api.tagging")
    check_destination(path)
    if text_path:
        check_destination(text_path)
    teaching = _teaching(teacher, unlabelled, teacher_encoder)
    recipe = _recipe(template, options, vectors, encoder, init)
    if text_path:
        from cnf.crfpp.exporting import require_expressible

        require_expressible(recipe.design, text_path)
    try:
        with Progress() as progress:
            model = learn(recipe, _source(data), _held_out(dev), progress, threads, teaching)
    except Interrupted as interrupted:
        if not is_discarded:
            _save_aside(interrupted.model, path)
        raise
    save_model(model, path)
    if text_path:
        save_as(model, text_path, "crfpp-text", path)
