"""Write each corpus through `memwarden mcp`, then ask its questions with and without vectors."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev

from memwarden.benchmarks.recall.datasets import Corpus, Passage, Question
from memwarden.benchmarks.scratch import scratch_project
from memwarden.benchmarks.stdio_client import McpError, StdioClient, text_of
from memwarden.enforcement import limits
from memwarden.memory.recall.models import MODEL_VARIABLE
from memwarden.text.display import estimate_tokens

_INDEX_POLL_SECONDS = 1


@dataclass(frozen=True)
class Answer:
    question: Question
    returned: list[frozenset[str]]
    """For each memory in rank order, the passages that it stands for."""
    tokens: int
    whole_tokens: int

    @property
    def recall(self) -> float:
        evidence = self.question.evidence
        return len(evidence & frozenset().union(*self.returned)) / len(evidence)

    @property
    def reciprocal_rank(self) -> float:
        ranks = (i for i, ids in enumerate(self.returned, 1) if ids & self.question.evidence)
        return 1 / next(ranks, float("inf"))


@dataclass(frozen=True)
class Score:
    questions: int
    recall: float
    standard_error: float
    mrr: float
    by_category: dict[str, float]
    tokens_returned: float
    """A question's mean, counted on the result's text."""
    tokens_whole_memory: float
    """What reading every memory's bare text would cost instead."""
    unanswerable: int
    hits_when_unanswerable: float | None


@dataclass
class Report:
    limit: int
    memories: int = 0
    writes_refused: int = 0
    scores: dict[str, Score] = field(default_factory=dict)


def run(
    corpora: Sequence[Corpus],
    model: str | None,
    limit: int = 10,
    on_corpus: Callable[[Corpus], None] = lambda _: None,
) -> Report:
    """`model` must be on disk already. Without one, only the lexical half is scored."""
    report = Report(limit)
    models = {"hybrid": model, "lexical": "none"} if model else {"lexical": "none"}
    answers: dict[str, list[Answer]] = {mode: [] for mode in models}
    for corpus in corpora:
        on_corpus(corpus)
        with scratch_project() as scratch:
            with scratch.session(**{MODEL_VARIABLE: "none"}) as client:
                written = _write(client, corpus.passages)
            stored = sum(map(len, written.values()))
            report.memories += stored
            report.writes_refused += len(corpus.passages) - stored
            for mode, name in models.items():
                with scratch.spawn(**{MODEL_VARIABLE: name}) as client:
                    wait_for_index(client, mode)
                    answers[mode] += _ask(client, corpus, written, limit)
    report.scores = {mode: score(found) for mode, found in answers.items()}
    return report


def wait_for_index(client: StdioClient, mode: str) -> None:
    while (result := client.require("memory_query", {"query": "ready"})).get("indexing"):
        time.sleep(_INDEX_POLL_SECONDS)
    if result["recall"] != mode:
        raise McpError(f"Recall is not {mode}: {result.get('recall_note')}")


def score(answers: Sequence[Answer]) -> Score:
    labelled = [answer for answer in answers if answer.question.evidence]
    idle_hits = [len(answer.returned) for answer in answers if not answer.question.evidence]
    recalls = [answer.recall for answer in labelled]
    return Score(
        questions=len(labelled),
        recall=fmean(recalls),
        standard_error=stdev(recalls) / len(recalls) ** 0.5 if len(recalls) > 1 else 0,
        mrr=fmean(answer.reciprocal_rank for answer in labelled),
        by_category={
            category: fmean(a.recall for a in labelled if a.question.category == category)
            for category in sorted({answer.question.category for answer in labelled})
        },
        tokens_returned=fmean(answer.tokens for answer in labelled),
        tokens_whole_memory=fmean(answer.whole_tokens for answer in labelled),
        unanswerable=len(idle_hits),
        hits_when_unanswerable=fmean(idle_hits) if idle_hits else None,
    )


def _write(client: StdioClient, passages: Iterable[Passage]) -> dict[str, frozenset[str]]:
    """Maps each memory's id to its passages: a repeated text may be stored once."""
    written: dict[str, frozenset[str]] = {}
    for passage in passages:
        summary, rest = passage.text[: limits.SUMMARY_CHARS], passage.text[limits.SUMMARY_CHARS :]
        arguments = {"type": passage.type, "summary": summary} | ({"detail": rest} if rest else {})
        result = client.call("memory_write", arguments)
        if not result.get("isError"):
            memory_id = result["structuredContent"]["memory"]["id"]
            written[memory_id] = written.get(memory_id, frozenset()) | {passage.id}
    return written


def _ask(
    client: StdioClient, corpus: Corpus, written: dict[str, frozenset[str]], limit: int
) -> list[Answer]:
    whole = sum(estimate_tokens(passage.text) for passage in corpus.passages)
    answers = []
    for question in corpus.questions:
        result = client.call("memory_query", {"query": question.text, "limit": limit})
        memories = result["structuredContent"].get("memories", [])[:limit]
        returned = [written[memory["id"]] for memory in memories]
        answers.append(Answer(question, returned, estimate_tokens(text_of(result)), whole))
    return answers
