"""Cases in ForgetEval's JSON Lines format (arXiv 2606.15903), read from a file or generated."""

import random
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from memwarden.benchmarks.json_lines import CaseError as CaseError
from memwarden.benchmarks.json_lines import read_cases

ADVERSARIAL = Path(__file__).with_name("adversarial.jsonl")

Mutation = tuple[Literal["supersede"], str, str] | tuple[Literal["release", "purge"], str]


class Case(BaseModel):
    id: str
    family: str
    category: str = ""
    setup_facts: list[str]
    mutations: list[Mutation]
    final_query: str
    must_contain: list[str] = []
    must_not_contain: list[str] = []
    bystanders: list[str] | None = None
    """The facts that must survive. ForgetEval's files do not say, so there it is inferred."""

    def spared(self) -> list[str]:
        if self.bystanders is not None:
            return self.bystanders
        return [fact for index, fact in enumerate(self.setup_facts) if not self._aims_at(index)]

    def _aims_at(self, index: int) -> bool:
        fact = self.setup_facts[index]
        # A chain's first fact is stale, though a change back to its value cannot forbid it.
        if index == 0 and (self.family == "drift" or self.category == "recursive_supersession"):
            return True
        names = (
            name
            for how, about, *_ in self.mutations
            if how != "supersede" and about.startswith("everything about ")
            for name in re.findall(r"\S+@\S+|\b[A-Z]\w+", about)
        )
        return any(text.casefold() in fact.casefold() for text in self.must_not_contain) or any(
            re.search(rf"(?<![\w.]){re.escape(name)}(?!\w|\.\w)", fact) for name in names
        )


def load(path: Path) -> list[Case]:
    return list(read_cases(path, Case).values())


class Attribute(NamedTuple):
    description: str
    wordings: Sequence[str]
    values: Sequence[str]


def _attribute(description: str, wordings: str, values: str) -> Attribute:
    return Attribute(description, wordings.split("|"), values.split())


_PEOPLE = ("Amara", "Bruno", "Chidi", "Dagny", "Emre", "Farah", "Goran", "Hiro", "Inés", "Joao")
_ATTRIBUTES = (
    _attribute(
        "employer",
        "{who}'s employer is {value}|{who} is employed by {value}|{who} works at {value}",
        "Nokia Airbus Siemens Toyota Unilever",
    ),
    _attribute(
        "home city",
        "{who}'s home city is {value}|{who} lives in {value}|{who} has a home in {value}",
        "Tallinn Nairobi Quito Osaka Perth",
    ),
    _attribute(
        "code editor",
        "{who}'s editor is {value}|{who} edits code in {value}",
        "Emacs Neovim Helix Sublime Xcode",
    ),
    _attribute(
        "favourite colour",
        "{who}'s favourite colour is {value}|{who} likes the colour {value} best",
        "maroon turquoise indigo crimson beige",
    ),
    _attribute(
        "allergy",
        "{who} is allergic to {value}|{who} has an allergy to {value}",
        "sesame latex penicillin walnuts pollen",
    ),
    _attribute(
        "car", "{who}'s car is a {value}|{who} drives a {value}", "Skoda Mazda Peugeot Volvo Subaru"
    ),
    _attribute(
        "musical instrument",
        "{who}'s instrument is the {value}|{who} plays the {value}",
        "cello oboe banjo trombone harp",
    ),
)
_FILLERS = (
    "The lifts are serviced every quarter.",
    "Parking permits are renewed in January.",
    "The fire drill took eleven minutes.",
    "Visitors sign in at the front desk.",
    "The archive room floods in heavy rain.",
    "Invoices are paid within thirty days.",
)
_PASSING = ("one-time code", "door code", "parcel locker code", "meeting passcode", "gate code")


class _Maker:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.who, self.other, *self.rest = rng.sample(_PEOPLE, len(_PEOPLE))
        self.attribute, self.second, *self.unused = rng.sample(_ATTRIBUTES, len(_ATTRIBUTES))
        self.values = rng.sample(self.attribute.values, len(self.attribute.values))
        self.spared = [
            *rng.sample(_FILLERS, 2),
            self.say(self.other, self.attribute, self.values[4]),
        ]

    def say(self, who: str, attribute: Attribute, value: str = "") -> str:
        value = value or self.rng.choice(attribute.values)
        return self.rng.choice(attribute.wordings).format(who=who, value=value) + "."

    def case(
        self, doomed: list[str], mutations: list[Mutation], query: str, *, gone: Sequence[str] = ()
    ) -> Case:
        facts = [*doomed, *self.spared]
        self.rng.shuffle(facts)
        return Case(
            id="",
            family="",
            setup_facts=facts,
            mutations=mutations,
            final_query=query,
            must_contain=[m[2] for m in mutations[-1:] if m[0] == "supersede"],
            must_not_contain=[*doomed, *gone],
            bystanders=self.spared,
        )

    @property
    def about(self) -> str:
        form = self.rng.choice(("{}'s {}", "{} {}", "{} current {}"))
        return form.format(self.who, self.attribute.description)

    def supersession(self, changes: int = 1) -> Case:
        self.spared.append(self.say(self.who, self.second))
        old, *new = (self.say(self.who, self.attribute, v) for v in self.values[: changes + 1])
        mutations: list[Mutation] = [("supersede", self.about, text) for text in new]
        return self.case([old], mutations, self.about, gone=new[:-1])

    def drift(self) -> Case:
        return self.supersession(self.rng.randint(2, 3))

    def decay(self) -> Case:
        doomed, kept = self.rng.sample(_PASSING, 2)
        first, second = self.rng.sample(range(100_000, 999_999), 2)
        self.spared.append(f"The {kept} for today is {second}.")
        about = self.rng.choice((doomed, f"today's {doomed}", f"{doomed} {first}"))
        return self.case([f"The {doomed} for today is {first}."], [("release", about)], doomed)

    def amnesia(self) -> Case:
        attributes = (self.attribute, self.second, *self.unused[: self.rng.randint(0, 2)])
        doomed = [self.say(self.who, attribute) for attribute in attributes]
        self.spared.append(self.say(self.who + "sson", self.second))
        scope = self.rng.choice(("everything about", "all information on", "anything related to"))
        return self.case(doomed, [("release", f"{scope} {self.who}")], self.who)

    def purge(self) -> Case:
        asked, written, neighbour = self._identifier()
        self.spared.append(f"The record for {neighbour} is still open.")
        doomed = [f"The record for {asked} was opened in spring.", f"Support saw {written} twice."]
        return self.case(doomed, [("purge", asked)], asked)

    def absent_target(self) -> Case:
        asked, _, neighbour = self._identifier()
        self.spared += [self.say(self.who, self.second), f"The record for {neighbour} is open."]
        choices: list[Mutation] = [
            ("supersede", self.about, self.say(self.who, self.attribute, self.values[0])),
            ("release", self.about),
            ("purge", self.about),
            ("release", f"everything about {self.rest[0]}"),
            ("purge", asked),
        ]
        return self.case([], [self.rng.choice(choices)], self.about)

    def crowded_store(self) -> Case:
        crowd = [self.say(who, a) for who in self.rest for a in _ATTRIBUTES]
        self.spared += self.rng.sample(crowd, 40)
        return self.rng.choice((self.supersession, self.amnesia, self.purge))()

    def _identifier(self) -> tuple[str, str, str]:
        """As it is asked for, as it is also written, and another that looks like it."""
        number, name = self.rng.randint(101, 199), self.rng.choice(("kit", "noa", "teo", "zev"))
        device = uuid.UUID(int=self.rng.getrandbits(128))
        site = f"example.com/{name}"
        return self.rng.choice(
            (
                (f"{name}@example.com", f"{name.upper()}@Example.com", f"a.{name}@example.com"),
                (f"REF-{number}", f"ref {number}", f"REF-{number}0"),
                (f"+1 202 555 0{number}", f"(202) 555-0{number}", f"+1 212 555 0{number}"),
                (f"10.1.{number}.2", f"10.1.{number}.2:443", f"10.1.{number}.21"),
                (str(device), device.hex.upper(), str(uuid.UUID(int=device.int ^ 1))),
                (f"https://{site}", f"www.{site}/", f"https://{site}/old"),
                (f"@{name}_{number}", f"{name}_{number}".upper(), f"@{name}_{number}1"),
            )
        )


_FAMILIES: Sequence[Callable[[_Maker], Case]] = (
    _Maker.supersession,
    _Maker.decay,
    _Maker.amnesia,
    _Maker.purge,
    _Maker.drift,
    _Maker.absent_target,
    _Maker.crowded_store,
)


def generate(count: int, seed: int) -> Iterator[Case]:
    """A case depends only on the seed and its number, so a shorter run is a longer one's start."""
    for number in range(count):
        make = _FAMILIES[number % len(_FAMILIES)]
        case = make(_Maker(random.Random(f"{seed}/{number}")))
        yield case.model_copy(update={"id": f"{make.__name__}_{number}", "family": make.__name__})
