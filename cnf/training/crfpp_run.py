"""What CRF++'s trainers share: they train only chains, and they log as CRF++ does."""

import numpy as np

from cnf.heads.chain.task import ChainTask
from cnf.network.chain import Choices
from cnf.optim.shard import WRONG, WRONG_SENTENCES
from cnf.system.threads import thread_count
from cnf.training.run import Run


def gold_of(run: Run) -> Choices:
    assert isinstance(run.task, ChainTask)  # choose_options has seen to that
    return run.task.gold


def weight_count(run: Run) -> int:
    labels = len(run.states.names)
    rows = len(run.data.unigrams.keys) + len(run.learner.dense.weights)
    return rows * labels + len(run.data.bigrams.keys) * labels**2


def log_settings(run: Run) -> None:
    settings = {
        "Number of sentences": run.data.gold.sentences,
        "Number of features": weight_count(run),
        "Number of thread(s)": thread_count(run.threads),
        "Freq": run.options.freq,
        "eta": f"{run.options.eta:.5f}",
        "C": f"{run.options.cost or 1:.5f}",
    }
    for name, value in settings.items():
        run.progress.note(f"{name + ':':21}{value}")


def error_rates(totals: np.ndarray, tokens: int, sentences: int) -> str:
    return f"terr={totals[WRONG] / tokens:.5f} serr={totals[WRONG_SENTENCES] / sentences:.5f}"
