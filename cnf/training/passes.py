"""What the trainers that make passes over the sentences have in common."""

from abc import ABC, abstractmethod

from cnf.native.arrays import Longs


class PassTrainer(ABC):
    """It trains the learner of its run. Its sentences are those of `run.pieces`."""

    @property
    @abstractmethod
    def passes_made(self) -> int: ...

    @property
    @abstractmethod
    def passes_left(self) -> int:
        """This falls early if the trainer finds that it has nothing more to learn."""

    @abstractmethod
    def make_pass(self, order: Longs) -> None:
        """Shuffle `order`, train on those sentences, score the dev set if there is one, and log a line."""

    @abstractmethod
    def settle(self) -> None:
        """Make the run's learner hold the weights so far."""

    def close(self) -> None:
        """Called however training ends."""
        self.settle()
