"""The options that shape a model or its training, each declared once for every way of giving it."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from cnf.errors import OptionError
from cnf.options.values import (
    CHANCE,
    COST,
    MARGIN,
    NOT_NEGATIVE,
    POSITIVE,
    RATE,
    SHARE,
    Parser,
    algorithm_name,
    codec,
    column_list,
    column_name,
    conllu_field,
    one_of,
    separator_character,
    switch,
    token_rule,
    whole,
)

LONGEST_SPAN = 500
MOST_PATHS = 10_000


class Flag(NamedTuple):
    parse: Parser
    metavar: str
    help: str
    short: str = ""


class Options(NamedTuple):
    algorithm: Annotated[
        str, Flag(algorithm_name, "NAME", "CNF; CRF-SGD, without gates; or CRF++'s CRF, CRF-L1 or MIRA.", "-a")
    ] = "CNF"
    freq: Annotated[int, Flag(whole(0), "N", "Keep the features that occur at least N times.", "-f")] = 1
    maxiter: Annotated[
        int | None, Flag(whole(0), "N", "Make at most N passes; by default, fewer for more data.", "-m")
    ] = None
    eta: Annotated[
        float,
        Flag(NOT_NEGATIVE, "X", "Stop once the loss changes by less than X of itself, three times running.", "-e"),
    ] = 0.0001
    cost: Annotated[
        float | None, Flag(COST, "C", "The same as --l2 1/C; for CRF-L1, --l1 1/C; MIRA's longest step.", "-c")
    ] = None
    l1: Annotated[float, Flag(NOT_NEGATIVE, "X", "Add X * sum(|w|) to the summed loss.")] = 0.0
    l2: Annotated[float, Flag(NOT_NEGATIVE, "X", "Add X * sum(w^2) / 2 to the summed loss.")] = 0.0
    rate: Annotated[float | None, Flag(RATE, "X", "The first learning rate; the default suits the model.")] = None
    margin: Annotated[float, Flag(MARGIN, "X", "Train each gold label to win by X (a softmax margin).")] = 0.0
    dropout: Annotated[float, Flag(SHARE, "P", "In training, leave out this share of the features.")] = 0.0
    hidden: Annotated[int, Flag(whole(0, 4096), "N", "Add a layer of N hidden units.")] = 0
    activation: Annotated[str, Flag(one_of("relu", "logistic"), "NAME", "Those units: relu or logistic.")] = "relu"
    hidden_dropout: Annotated[float, Flag(SHARE, "P", "In training, leave out this share of them.")] = 0.1
    direct: Annotated[bool, Flag(switch, "", "Let features score labels directly, beside those units.")] = True
    scheme: Annotated[
        str,
        Flag(
            one_of("file", "bioes", "io", "none"),
            "NAME",
            "Keep to the file's scheme; bioes inside; io, runs of one label; or none.",
        ),
    ] = "file"
    beam: Annotated[
        int | None,
        Flag(whole(0, 2000), "N", "Keep N states at each token, or 0 for all; by default 16 if there are many."),
    ] = None
    mentions: Annotated[bool, Flag(switch, "", "Classify spans instead of tokens; finds nested mentions.")] = False
    layers: Annotated[int, Flag(whole(1, 100), "N", "The last N columns are layers of labels.")] = 1
    max_span: Annotated[
        int | None, Flag(whole(1, LONGEST_SPAN), "N", "The longest mention; by default, from the data.")
    ] = None
    threshold: Annotated[float, Flag(CHANCE, "P", "A mention's least probability; training adjusts the default.")] = 0.4
    overlap: Annotated[
        str, Flag(one_of("highest", "longest"), "RULE", "Which of two clashing mentions wins: highest or longest.")
    ] = "highest"
    encoder_layers: Annotated[
        int | None, Flag(whole(1, 1000), "N", "Run only N layers of the encoder; by default, two thirds.")
    ] = None
    prune: Annotated[
        float | None, Flag(SHARE, "P", "Drop the weakest features, which together have this share of the worth.")
    ] = None
    max_size: Annotated[float | None, Flag(POSITIVE, "MB", "Drop the weakest features to fit this size.")] = None
    input: Annotated[
        str | None,
        Flag(one_of("columns", "text", "jsonl", "segmented"), "KIND", "The data: columns, text, jsonl or segmented."),
    ] = None
    tokens: Annotated[
        str | None, Flag(token_rule, "RULE", "How to cut text: words, blanks, characters, or a pattern for a token.")
    ] = None
    offsets: Annotated[
        str | None, Flag(one_of("code-points", "utf-16"), "UNIT", "What offsets count: code-points or utf-16.")
    ] = None
    context: Annotated[
        str | None,
        Flag(
            one_of("sentence", "document", "file"),
            "UNIT",
            "What is read together: sentence, document (the default) or file.",
        ),
    ] = None
    encoding: Annotated[str | None, Flag(codec, "NAME", "The data's encoding, where it is not UTF-8.")] = None
    separator: Annotated[
        str | None,
        Flag(separator_character, "CHAR", "What separates columns: tab, ',' or ';'; by default, any blanks."),
    ] = None
    columns: Annotated[
        str | None, Flag(column_list, "LIST", "The columns to read, labels last: numbers from 0, or a header's names.")
    ] = None
    sentences: Annotated[
        str | None, Flag(column_name, "COLUMN", "Start a sentence at each new value of this column.")
    ] = None
    predict: Annotated[
        str | None,
        Flag(
            conllu_field,
            "FIELD",
            "For CoNLL-U: upos (the default), xpos, feats, deprel, misc or misc:KEY.",
        ),
    ] = None
    partial: Annotated[bool, Flag(switch, "", "Read the label ? as any label, and A|B as one of these.")] = False
    seed: Annotated[int, Flag(whole(0), "N", "Seed the order of the sentences and all other chance.")] = 0

    @property
    def is_online(self) -> bool:
        return self.algorithm in ("CNF", "CRF-SGD")

    @property
    def scheme_choice(self) -> str:
        """CRF++'s trainers keep no scheme, although io says for them too what the labels mean."""
        return self.scheme if self.is_online else "none"

    @property
    def is_calibrated(self) -> bool:
        """The models that L-BFGS trains are CRF++'s, and keep its probabilities."""
        return self.is_online or self.algorithm == "MIRA"


FLAGS: dict[str, Flag] = {name: kind.__metadata__[0] for name, kind in Options.__annotations__.items()}


# Those that say how a file is written
READING = ("input", "offsets", "encoding", "separator", "columns", "sentences", "predict")


def long_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_value(parse: Parser, spelling: str, value: Any) -> Any:
    """`spelling` is the option's name for a message."""
    try:
        return parse(value)
    except ValueError as wanted:
        raise OptionError(f"{spelling} must be {wanted}, not '{value}'") from None


def parse_option(name: str, value: Any) -> Any:
    if name not in FLAGS:
        raise OptionError(f"there is no training option {long_name(name)}")
    return parse_value(FLAGS[name].parse, long_name(name), value)


def require_predictable(field: str | None) -> None:
    """A saved model may still have this value."""
    if field == "lemma":
        cause = "every lemma would be a label, so a treebank has too many, and no new word could get its own"
        raise OptionError(f"--predict lemma is not offered: {cause}; use a lemmatiser")


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are not None."""
    values = {name: parse_option(name, value) for name, value in given.items() if value is not None}
    require_predictable(values.get("predict"))
    return values


def parse_threads(value: Any) -> int:
    return 0 if value is None else parse_value(whole(0), "threads", value)


def share_of(name: str, value: Any) -> float:
    try:
        return float(CHANCE(value))
    except ValueError as wanted:
        raise OptionError(f"{long_name(name)} must be a file or {wanted}, not '{value}'") from None


def is_setting(words: list[str]) -> bool:
    """Whether a template line of these words is a set line, and not prose that starts with "set"."""
    return words[:1] == ["set"] and (len(words) <= 3 or words[1].replace("-", "_") in FLAGS)


def parse_setting(words: list[str]) -> tuple[str, Any]:
    """What follows `set` on a template line: NAME VALUE, or for a switch just NAME or no-NAME."""
    name = words[0].removeprefix("--").replace("-", "_") if words else ""
    if name in ("vectors", "dev", "init", "encoder", "teacher", "unlabelled"):
        raise OptionError(f"a template cannot name a file; give {long_name(name)} on the command line")
    plain = name.removeprefix("no_")
    if len(words) == 1 and plain in FLAGS and FLAGS[plain].parse is switch:
        return plain, name == plain
    if name in ("columns", "sentences") and len(words) > 2:  # a column's name may hold spaces
        words = [words[0], " ".join(words[1:])]
    if len(words) != 2:
        raise OptionError("a set line has the form 'set NAME VALUE'")
    return name, parse_option(name, words[1])
