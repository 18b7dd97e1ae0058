import json
import multiprocessing
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, failure, figure, output, read_sentences, run, sample, write, write_sentences
from sklearn.model_selection import RandomizedSearchCV

import cnf

(WORDS, LABELS), (TEST_WORDS, TEST_LABELS) = sample("train.txt"), sample("test.txt")


@pytest.mark.parametrize(
    "template", ["conll2000", "chunking", "U:%chars[0,0,0.5]\nB1:%x[0,1]", 'U:%m[0,0,"^.."]/%x[@-1,1]\n']
)
def test_every_way_of_tagging_agrees(template):
    model = cnf.train(template, WORDS, LABELS)
    model.save("m")
    printed = [
        [row[-1].decode() for row in rows] for rows in read_sentences(output("cnftagger", "-m", "m", DATA / "test.txt"))
    ]
    assert model.tag(TEST_WORDS) == printed
    assert model.tag(DATA / "test.txt") == printed
    assert [model.tag([sentence])[0] for sentence in TEST_WORDS] == printed
    assert pickle.loads(pickle.dumps(model)).tag(iter(map(np.array, TEST_WORDS))) == printed
    assert model.tag([[], *TEST_WORDS * 40, []]) == [[], *printed * 40, []]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda sentence: model.tag([sentence])[0], TEST_WORDS * 20)) == printed * 20


def test_the_api_and_the_command_train_the_same_model():
    run("cnflearn", "--hidden", 16, "conll2000", DATA / "train.txt", "m")
    cnf.train("conll2000", WORDS, LABELS, hidden=16).save("api")
    assert Path("api").read_bytes() == Path("m").read_bytes()


def test_any_string_is_a_token():
    words = ["New York", "", "a\nb", "\t", "著", "\udcff"]
    model = cnf.train("U:%x[0,0]\n", [[(word, n)] for n, word in enumerate(words)] * 3)
    assert model.tag([words]) == model.tag([words, []])[:1] == [list("012345")]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_model_survives_fork(sample_model):
    model = cnf.load(sample_model)
    expected = model.tag(TEST_WORDS * 40)
    child = multiprocessing.get_context("fork").Process(target=lambda: exit(model.tag(TEST_WORDS * 40) != expected))
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_import_changes_nothing():
    program = "import os, sys, gc; e = dict(os.environ); import cnf; print('numpy' in sys.modules)\n"
    program += "cnf.load; print(e == os.environ, gc.isenabled())"
    assert output("python", "-c", program) == b"False\nTrue True\n"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.tag(["The cat"]), "sentence 0 is str"),
        (lambda model: model.tag([[("a", "DT")], [("b", "NN"), ("c",)]]), "sentence 1, token 1: has 1 column"),
        (lambda model: model.tag([["a"]]), "sentence 0, token 0: this row has 1 column but the template reads 2"),
        (lambda _: cnf.train("ner", [["a"], ["b", "c"]], [["O"], ["O"]]), "sentence 1 has 2 tokens but 1 label"),
        (lambda _: cnf.train("ner", [[]]), "has no sentences"),
        (lambda _: cnf.train("ner", WORDS, LABELS, hiden=3), "no training option --hiden"),
        (lambda _: cnf.evaluate([["O"]], [["O"], ["O"]]), "1 sentence but labels for 2"),
        (lambda _: cnf.load("absent"), "absent: cannot be read"),
        (lambda _: cnf.CRF().fit([[{"a": 1}], [{"a": float("nan")}]], ["X", "Y"]), "label list 0 is str"),
        (
            lambda _: cnf.CRF().fit([[{"a": 1}], [{"a": float("nan")}]], [["X"], ["Y"]]),
            "sentence 1, token 0: the feature 'a' is nan",
        ),
        (lambda _: cnf.CRF().fit([["word"]], [["X"]]), "sentence 0, token 0: is str"),
    ],
)
def test_errors_name_the_sentence(call, message, sample_model):
    with pytest.raises(cnf.CnfError, match=message):
        call(cnf.load(sample_model))


def dicts(sentences):
    return [
        [
            {
                "bias": 1.0,
                "word": word,
                "tag": {"now": tag, "before": rows[t - 1][1] if t else "-"},
                "ends": [word[-2:]],
                "long": len(word) > 6,
            }
            for t, (word, tag) in enumerate(rows)
        ]
        for rows in sentences
    ]


@pytest.mark.parametrize(
    "options",
    [{}, {"hidden": 16}, {"algorithm": "lbfgs", "c1": 0.1, "c2": 0.1, "max_iterations": 60}, {"algorithm": "ap"}],
)
def test_the_estimator(options):
    crf = pickle.loads(pickle.dumps(cnf.CRF(**options).fit(dicts(WORDS), LABELS)))
    assert crf.score(dicts(TEST_WORDS), TEST_LABELS) > 0.92
    assert crf.classes_ == sorted({label for labels in LABELS for label in labels})
    assert crf.predict([[], *dicts(TEST_WORDS[:1])]) == [[], crf.predict_single(dicts(TEST_WORDS)[0])]
    assert sum(crf.predict_marginals(dicts(TEST_WORDS))[0][0].values()) == pytest.approx(1, abs=1e-5)
    assert any(name == "tag:now:DT" for name, _ in crf.state_features_)


def test_the_estimators_penalties_are_crfsuites():
    """With one feature of value v on n tokens, the optimum w = -w' solves n·v·(1 - σ(2vw)) = c1 + 2·c2·w."""
    crf = cnf.CRF("lbfgs", c1=0.5, c2=0.3, delta=1e-9).fit([[{"f": 2.0}]] * 5 + [[{"g": True}]], [["A"]] * 5 + [["B"]])
    weight = crf.state_features_["f", "A"]
    assert 10 / (1 + np.exp(4 * weight)) == pytest.approx(0.5 + 0.6 * weight, abs=2e-3)


def test_the_estimator_in_a_randomized_search():
    search = RandomizedSearchCV(cnf.CRF("lbfgs", max_iterations=20), {"c1": [0.1, 1000], "c2": [0.1]}, n_iter=2, cv=2)
    assert search.fit(dicts(WORDS), LABELS).best_params_["c1"] == 0.1


@pytest.mark.parametrize("options", [["-m", 40], ["-a", "CRF"], ["-a", "MIRA"]])
def test_dev_saves_the_best_pass(options):
    log = run("cnflearn", *options, "--dev", DATA / "test.txt", "conll2000", DATA / "train.txt", "m").stderr.decode()
    figures = list(map(float, re.findall(r"dev FB1: ([\d.]+)", log)))
    assert 1 < len(figures) < 40
    assert figure("FB1", output("cnftagger", "-m", "m", DATA / "test.txt")) >= max(figures)
    assert b"read 240 sentences" in run("cnflearn", "--dev", 0.2, "conll2000", DATA / "train.txt", "m").stderr


@pytest.mark.parametrize("template", ["conll2000", "chunking", "mentions"])
def test_init_keeps_the_old_and_learns_the_new(template):
    old = cnf.train(template, WORDS, LABELS)
    new = [
        [("Alas", "UH", "B-INTJ"), *((*row, label) for row, label in zip(*pair, strict=True))]
        for pair in zip(WORDS[:30], LABELS, strict=False)
    ]
    unmoved = cnf.train(
        template, [[(*row, label) for row, label in zip(WORDS[0], LABELS[0], strict=True)]], init=old, maxiter=0
    )
    assert unmoved.tag(TEST_WORDS) == old.tag(TEST_WORDS)
    grown = cnf.train(template, new, init=old)
    assert grown.tag([[("Alas", "UH"), *TEST_WORDS[0]]])[0][0] == "B-INTJ"
    assert cnf.evaluate(TEST_LABELS, grown.tag(TEST_WORDS)).f1 > cnf.evaluate(TEST_LABELS, old.tag(TEST_WORDS)).f1 - 6
    with pytest.raises(cnf.OptionError, match="cannot change"):
        cnf.train(template, new, init=old, hidden=7)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_init_does_not_penalise_what_the_new_data_lacks(penalty):
    template = "U:%x[0,0]\nB:%x[0,0]\n"
    old = cnf.train(template, [["a", "b"], ["c", "d"]], [["X", "Y"], ["Y", "X"]], algorithm="CRF-SGD")
    grown = cnf.train(template, [["a", "b"]], [["X", "Y"]], init=old, algorithm="CRF-SGD", **{penalty: 10})
    (known, unseen), (known_now, unseen_now) = (
        model.marginal_arrays([["a", "b"], ["c", "d"]]) for model in (old, grown)
    )
    assert known_now[0, 0] < known[0, 0] - 0.1
    assert unseen_now == pytest.approx(unseen, abs=1e-3)


@pytest.mark.parametrize("algorithm", ["CNF", "CRF"])
def test_partial_labels(algorithm):
    rng = random.Random(0)
    labels = [[rng.choice([label, "?", f"{label}|O"]) for label in sentence] for sentence in LABELS]
    model = cnf.train("conll2000", WORDS, labels, partial=True, algorithm=algorithm)
    assert not any("?" in label or "|" in label for label in model.labels)
    assert cnf.evaluate(TEST_LABELS, model.tag(TEST_WORDS)).f1 > 83


def test_tune_prints_lines_that_a_template_accepts():
    rng = random.Random(0)
    data = write_sentences(
        "d", [[(a := rng.randrange(2), b := rng.randrange(2), a ^ b) for _ in range(5)] for _ in range(150)]
    )
    advice = output("cnf", "tune", "--folds", 3, write("t", "U0:%x[0,0]\nU1:%x[0,1]\nU2:%x[2,0]\n"), data)
    assert b"set hidden 64\n" in advice
    worth = output("cnf", "tune", "--lines", write("t", Path("t").read_bytes() + advice), data).decode()
    assert [float(loss) > 20 for loss in re.findall(r"# +([-+][\d.]+)  U", worth)] == [True, True, False]


@pytest.mark.parametrize("options", [[], ["--hidden", 16], ["--hidden", 16, "--activation", "logistic", "--no-direct"]])
def test_inspect_explains_the_whole_score(options):
    run("cnflearn", *options, write("t", "U0:%x[0,1]\nU1:%left[1,0.5]\nU2:%chars[0,0,0.5]\nB"), DATA / "train.txt", "m")
    facts = json.loads(output("cnf", "inspect", "--json", "m"))
    assert facts["transitions"]["O"]["I-NP"] is None
    assert set(facts["gates"]) == {"U0:%x[0,1]", "U1:%left[1,0.5]", "U2:%chars[0,0,0.5]"}
    assert b"== Strongest for B-PP ==" in output("cnf", "inspect", "m")
    assert {"U0:IN", "U0:TO"} & {item["feature"] for item in facts["features"]["B-PP"]}
    sentence = write("s", "The DT\ncat NN\nsat VBD\n")
    score = sum(token["score"] for token in json.loads(output("cnf", "inspect", "--json", "m", sentence)))
    assert score == pytest.approx(best_score(cnf.load("m"), [("The", "DT"), ("cat", "NN"), ("sat", "VBD")]), abs=1e-3)
    assert b"B after B-NP" in output("cnf", "inspect", "--top", 50, "m", sentence)


def best_score(model, sentence):
    """From the lattice that the decoder itself fills."""
    from cnf.corpus.lists import tables_of
    from cnf.heads.chain.best_path import decode_batch, work_for
    from cnf.network.chain import NO_CHOICES

    batch, path = model.tagger.batch(next(tables_of([sentence]))), np.zeros(len(sentence), np.int32)
    work = work_for(model.tagger.weights, batch)
    decode_batch(model.tagger.weights, batch, NO_CHOICES, work, path)
    return work.lattice.scores[range(len(path)), path].sum() + work.lattice.pairs[0, path[:-1], path[1:]].sum()


CONLLU = """# text = Don't go 10 000 km.
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_
1\tDo\tdo\tAUX\tVB\t_\t3\taux\t_\t_
2\tn't\tnot\tPART\tRB\t_\t3\tadvmod\t_\t_
2.1\tyou\tyou\tPRON\tPRP\t_\t_\t_\t3:nsubj\t_
3\tgo\tgo\tVERB\tVB\t_\t0\troot\t_\t_
4\t10 000\t10 000\tNUM\tCD\t_\t3\tobl\t_\tSpaceAfter=No

"""


@pytest.mark.parametrize(("options", "field"), [([], 3), (["--predict", "xpos"], 4)])
def test_conllu_passes_through(options, field):
    run("cnflearn", *options, "pos", write("d.conllu", CONLLU * 5), "m")
    blank = re.sub(r"(?m)^(\d+(?:\t[^\t]+){%d})\t[^\t]+" % (field - 1), r"\1\t_", CONLLU)  # noqa: UP031
    assert blank != CONLLU
    assert output("cnftagger", "-m", "m", stdin=blank.encode()).decode() == CONLLU
    assert (
        figure("accuracy", output("cnftagger", "-m", "m", "--format", "columns", "d.conllu"), "--separator", "tab")
        == 100
    )
    assert "is the field to predict" in failure(
        "cnflearn", *options, write("t", f"U:%x[0,{field - 1}]"), "d.conllu", "m"
    )
    assert "bad.conllu:3: this row has 9 fields" in failure(
        "cnftagger", "-m", "m", write("bad.conllu", CONLLU.replace("\taux", ""))
    )


def test_partial_dev_sets_count_only_known_labels():
    rows = [
        [(*row, label if at % 3 else "?") for at, (row, label) in enumerate(zip(*pair, strict=True))]
        for pair in zip(WORDS, LABELS, strict=True)
    ]
    log = run("cnflearn", "--partial", "--dev", 0.2, "conll2000", write_sentences("d", rows), "m").stderr.decode()
    assert float(re.findall(r"dev accuracy: ([\d.]+)", log)[-1]) > 85


@pytest.mark.parametrize("algorithm", [None, "lbfgs", "ap"])
def test_the_estimator_takes_large_numbers(algorithm):
    features = [[token | {"count": 1e6 + len(token["word"])} for token in sentence] for sentence in dicts(WORDS)]
    assert cnf.CRF(algorithm).fit(features, LABELS).score(features, LABELS) > 0.95


def test_marginals_as_arrays(sample_model):
    model, sentences = cnf.load(sample_model), [[("The", "DT"), ("river", "NN")], [], [("ran", "VBD")]]
    arrays = model.marginal_arrays(sentences)
    assert [rows.shape for rows in arrays] == [(size, len(model.labels)) for size in (2, 0, 1)]
    dicts = [[dict(zip(model.labels, row, strict=True)) for row in rows.tolist()] for rows in arrays]
    assert dicts == model.marginals(sentences)
    assert [[model.labels[at] for at in rows.argmax(axis=1)] for rows in arrays] == model.tag(sentences)
