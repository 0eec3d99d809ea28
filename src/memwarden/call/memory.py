"""What a call may use of memory/."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from memwarden.call.tasks import TaskParts
from memwarden.store.models import Memory

if TYPE_CHECKING:
    from memwarden.memory.beliefs.explanation import Explainer
    from memwarden.memory.beliefs.truth import Beliefs
    from memwarden.memory.browse import Browser
    from memwarden.memory.forget.finding import Finder
    from memwarden.memory.forget.scrubbing import Scrubbing
    from memwarden.memory.ingest.claims import Claim
    from memwarden.memory.ingest.storing import Document, Storing
    from memwarden.memory.present import Presenter
    from memwarden.memory.proving import Proving
    from memwarden.memory.recall.indexes import Embeddings
    from memwarden.memory.recall.related import Related
    from memwarden.memory.recall.search import Search
    from memwarden.memory.sleep.cycle import Sleep
    from memwarden.memory.sleep.health import HealthMeter
    from memwarden.memory.standing import Standings
    from memwarden.memory.transfer.importing import Importer
    from memwarden.memory.transfer.rule_files import RuleFiles


class MemoryParts(TaskParts):
    """Each part is built when it is first asked for."""

    @cached_property
    def standings(self) -> "Standings":
        from memwarden.memory.standing import Standings

        return Standings(self.read, self.at, self.rechecker, self.names)

    @cached_property
    def beliefs(self) -> "Beliefs":
        from memwarden.memory.beliefs.truth import Beliefs

        return Beliefs(self.read, self.at, self.standings)

    @cached_property
    def presenter(self) -> "Presenter":
        from memwarden.memory.present import Presenter

        return Presenter(self.read, self.at, self.standings, self.beliefs)

    @cached_property
    def proving(self) -> "Proving":
        from memwarden.memory.proving import Proving

        return Proving(
            self.evidence,
            self.rechecker,
            self.standings,
            self.gate,
            self.pending,
            lambda command: self.accepted_checks.require(command),
            is_operator=self.caller.is_operator,
            block_unproven=self.policy.facts.unproven == "block",
        )

    @cached_property
    def embeddings(self) -> "Embeddings":
        from memwarden.memory.recall.indexes import Embeddings, Indexes
        from memwarden.memory.recall.models import ModelLoader, chosen_model

        return Embeddings(
            self.read,
            self.site.store,
            self.shared(Indexes),
            self.shared(ModelLoader),
            chosen_model(self.policy, self.project.root),
            self.caller.channel,
        )

    @cached_property
    def search(self) -> "Search":
        from memwarden.memory.recall.indexes import Indexes
        from memwarden.memory.recall.search import Search

        return Search(self.read, self.at, self.standings, self.shared(Indexes), self.embeddings)

    @cached_property
    def related(self) -> "Related":
        from memwarden.memory.recall.related import Related

        return Related(self.read, self.at, self.standings, self.beliefs, self.search)

    @cached_property
    def browser(self) -> "Browser":
        from memwarden.memory.browse import Browser

        return Browser(self.read, self.at, self.beliefs, self.presenter, self.search)

    @cached_property
    def explainer(self) -> "Explainer":
        from memwarden.memory.beliefs.explanation import Explainer

        return Explainer(
            self.read, self.at, self.standings, self.beliefs, self.presenter, self.search
        )

    @cached_property
    def health(self) -> "HealthMeter":
        from memwarden.memory.sleep.health import HealthCache, HealthMeter

        return HealthMeter(self.read, self.at, self.beliefs, self.shared(HealthCache))

    @cached_property
    def sleep(self) -> "Sleep":
        from memwarden.memory.sleep.cycle import Sleep

        return Sleep(
            self.read,
            self.at,
            self.gate,
            self.beliefs,
            self.search,
            self.health,
            self.policy.judge,
            self.progress,
        )

    @cached_property
    def finder(self) -> "Finder":
        from memwarden.memory.forget.finding import Finder, FixedVectors

        return Finder(
            self.read,
            self.at,
            self.pending,
            self.search,
            self.embeddings.of_texts,
            self.shared(FixedVectors).by_model.setdefault(self.policy.recall.model, {}),
            self.policy.judge,
        )

    @cached_property
    def scrubbing(self) -> "Scrubbing":
        from memwarden.memory.forget.scrubbing import Scrubbing

        return Scrubbing(self.project, self.site.store, self.site.backups)

    @cached_property
    def rule_files(self) -> "RuleFiles":
        from memwarden.memory.transfer.rule_files import RuleFiles

        return RuleFiles(self.read, self.at, self.caller, self.names)

    @cached_property
    def importer(self) -> "Importer":
        from memwarden.memory.transfer.importing import Importer

        return Importer(
            self.read,
            self.at,
            self.caller,
            self.gate,
            self.standings,
            self.proving,
            self.rule_files,
            self.session.id,
        )

    def find_conflicts(self, text: str) -> list[Memory]:
        from memwarden.memory.beliefs.conflicts import Detector

        return self.shared(Detector).find(self.read, self.search, text)

    def storing(self, document: "Document", claims: Sequence["Claim"]) -> "Storing":
        from memwarden.memory.ingest.repeats import Wordings
        from memwarden.memory.ingest.storing import Storing

        return Storing(
            self.read, self.at, self.shared(Wordings), self.find_conflicts, document, claims
        )
