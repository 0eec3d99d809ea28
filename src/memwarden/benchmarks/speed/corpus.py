"""Seeded notes and questions, with word frequencies as skewed as a real project's."""

import itertools
import random
from collections.abc import Iterator

_PARTS = """
    api database cache queue worker client server test build deploy login session token order
    payment invoice search index export import report upload image email webhook schema migration
    config secret logger metric alert gateway proxy router parser compiler scheduler editor
    dashboard checkout cart catalogue inventory shipping refund coupon profile account team role
    billing audit backup replica cluster container pipeline release branch bundle plugin theme
    widget form table chart calendar comment message feed ranking translation locale currency
"""
_VERBS = """
    uses calls reads writes needs returns retries skips blocks updates validates caches signs
    deletes loads renders wraps polls streams batches compresses encrypts replaces rejects
"""
_QUALITIES = """
    new old slow shared internal public legacy nightly primary secondary temporary remote local
    default optional stale large empty nested regional
"""
_REASONS = (
    "because the {0} timed out under load",
    "until the {0} has been rewritten",
    "so that the {0} stays consistent",
    "whenever the {0} is restarted",
    "after a review of the {0} last spring",
    "unless a flag on the {0} turns it off",
    "to keep the {0} under its memory limit",
    "since customers complained about the {0}",
)
_QUESTIONS = (
    "Why is it that the {quality} {a} {verb} the {b}?",
    "What did we decide about the {a} and the {b}?",
    "Which {a} {verb} the {quality} {b}?",
    "When does the {a} fail after a change to the {b}?",
)
_SENTENCES_A_NOTE = 3


class _Words:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def pick(self, words: str) -> str:
        """Zipf's law: the nth word is n times rarer than the first."""
        choices = words.split()
        return self.random.choices(choices, [1 / (n + 3) for n in range(len(choices))])[0]

    def sentence(self) -> str:
        subject = f"{self.pick(_QUALITIES)} {self.pick(_PARTS)}"
        reason = self.random.choice(_REASONS).format(self.pick(_PARTS))
        return f"The {subject} {self.pick(_VERBS)} the {self.pick(_PARTS)} {reason}."


def notes(seed: int = 0) -> Iterator[str]:
    """Endless and distinct: three sentences, then a ticket number found nowhere else."""
    words = _Words(seed)
    for number in itertools.count():
        sentences = " ".join(words.sentence() for _ in range(_SENTENCES_A_NOTE))
        yield f"{sentences} See ticket {seed}x{number:06d}."


def questions(seed: int = 0) -> Iterator[str]:
    words = _Words(seed)
    while True:
        yield words.random.choice(_QUESTIONS).format(
            a=words.pick(_PARTS),
            b=words.pick(_PARTS),
            verb=words.pick(_VERBS),
            quality=words.pick(_QUALITIES),
        )
