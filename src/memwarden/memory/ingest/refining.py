"""Let the optional judge reword, weigh and merge what the rules extracted.

The prompt, which is versioned, and its JSON call an original claim a "draft".
"""

from collections.abc import Callable, Sequence

from pydantic import BaseModel, Field

from memwarden.enforcement import limits
from memwarden.ledger.reader import Reader
from memwarden.memory.beliefs.records import is_summary
from memwarden.memory.beliefs.truth import AUTHORS_WORD
from memwarden.memory.ingest import grounding
from memwarden.memory.ingest.claims import HEDGED_CONFIDENCE, Claim, Dropped, Extraction, Why
from memwarden.memory.ingest.noise import holds_secret
from memwarden.memory.ingest.repeats import Wordings, fingerprint, wording
from memwarden.memory.judge import Prompt, ask
from memwarden.memory.recall.search import Search
from memwarden.project.policy import Judge
from memwarden.text.display import shorten

PROMPT = Prompt(
    "extract",
    1,
    "You keep a software project's memory. `drafts` are statements that simple rules cut from "
    "`passage`, and `related` are memories that are stored already. For each draft worth "
    "remembering, give one claim for each fact in it, with the draft's number. A claim must be "
    "understood alone: replace pronouns with names from the passage, keep the draft's language and "
    "its words where you can, and copy numbers, dates and identifiers exactly. Add nothing that "
    "the passage does not say, and keep words of doubt. "
    "Give no claim for small talk. `confidence` is how sure the speaker "
    "was: 1 for a plain statement, 0.3 for a guess. `importance` is 1 for a rule or a decision and "
    "0 for trivia. Set `same_as` to a related memory's id only if it gives the same information at "
    "the same level of detail. A specific item is not the same as a summary that covers it, and "
    "a different value, subject or polarity is never the same.",
)
_CLAIMS_A_QUESTION = 20
_QUESTIONS_A_CALL = 5
_RELATED_A_CLAIM = 3
_SENTENCES_AROUND = 4
_SHOWN_CHARS = 600


class Proposal(BaseModel):
    number: int = Field(alias="draft")
    text: str = Field(min_length=1, max_length=limits.SUMMARY_CHARS)
    confidence: float = Field(1, ge=0, le=1)
    importance: float | None = Field(None, ge=0, le=1)
    same_as: str | None = None


class Proposals(BaseModel):
    claims: list[Proposal] = Field(max_length=5 * _CLAIMS_A_QUESTION)


class Refining:
    def __init__(
        self,
        read: Reader,
        search: Search,
        wordings: Wordings,
        judge: Judge | None,
        progress: Callable[[str], None],
        found: Extraction,
    ) -> None:
        self._read = read
        self._search = search
        self._wordings = wordings
        self._judge = judge
        self._progress = progress
        self._found = found
        self._outcomes: dict[int, list[Claim]] = {}
        self.asked = self.answered = False

    def claims(self) -> list[Claim]:
        """The rules' claims stand for whatever the judge is not asked, or does not answer."""
        originals = self._found.claims
        wordings = [wording(original.text) for original in originals]
        known = self._wordings.find(self._read, set(wordings))
        new = [index for index, said in enumerate(wordings) if not known[said]]
        new = new[: _CLAIMS_A_QUESTION * _QUESTIONS_A_CALL]
        for start in range(0, len(new), _CLAIMS_A_QUESTION):
            if not self._ask(new[start : start + _CLAIMS_A_QUESTION]):
                break
        return [
            c
            for index, original in enumerate(originals)
            for c in self._outcomes.get(index, [original])
        ]

    def _ask(self, batch: Sequence[int]) -> bool:
        originals = [self._found.claims[index] for index in batch]
        self._progress("Asking the judge")
        related = {
            memory.id: memory.summary
            for original in originals
            for memory in self._search.similar(
                original.text[:_SHOWN_CHARS], _RELATED_A_CLAIM, semantic=True
            )
            if not is_summary(memory)
        }
        places = sorted({place for index in batch for place in self._around(index)})
        question = {
            "passage": [shorten(self._found.heard[place], _SHOWN_CHARS) for place in places],
            "drafts": [
                {"number": n, "text": original.text} for n, original in enumerate(originals, 1)
            ],
            "related": [{"id": i, "text": shorten(t, _SHOWN_CHARS)} for i, t in related.items()],
        }
        self.asked = True
        answer = ask(self._judge, PROMPT, question, Proposals)
        if answer is None or any(not 1 <= p.number <= len(batch) for p in answer.claims):
            return False
        self.answered = True
        for number, index in enumerate(batch, 1):
            proposals = [proposal for proposal in answer.claims if proposal.number == number]
            self._outcomes[index] = self._weigh(index, proposals, related)
        return True

    def _around(self, index: int) -> range:
        end = self._found.places[index]
        return range(max(0, end - _SENTENCES_AROUND), end)

    def _weigh(self, index: int, proposals: list[Proposal], related: dict[str, str]) -> list[Claim]:
        original, dropped = self._found.claims[index], self._found.dropped
        around = [self._found.heard[place] for place in self._around(index)]
        claims = []
        for proposal in proposals:
            if holds_secret(proposal.text):
                return [original]
            if not grounding.is_grounded(proposal.text, original.text, around):
                dropped.append(Dropped(proposal.text, Why.UNGROUNDED))
                return [original]
            claims.append(_claim(original, proposal, related))
        # No name, number or list entry is lost to the judge's summary or silence.
        if not grounding.specifics(original.text) <= grounding.mentioned(c.text for c in claims):
            return [original]
        if not claims and original.in_list is not None:
            return [original]
        if not claims:
            dropped.append(Dropped(original.text, Why.FILLER))
        return claims


def _claim(original: Claim, proposal: Proposal, related: dict[str, str]) -> Claim:
    """The judge can find a doubt that the rules missed, but cannot take one away."""
    text, twin = " ".join(proposal.text.split()), related.get(proposal.same_as or "")
    doubted = HEDGED_CONFIDENCE if proposal.confidence < AUTHORS_WORD else None
    same = twin is not None and grounding.may_be_paraphrase(text, twin)
    changes = {
        "text": text,
        "confidence": original.confidence or doubted,
        "importance": original.importance if proposal.importance is None else proposal.importance,
        "drafts": None if wording(text) == wording(original.text) else [fingerprint(original.text)],
        "same_as": proposal.same_as if same else None,
    }
    return original.model_copy(update=changes)
