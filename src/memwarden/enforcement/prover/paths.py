"""Prove that a path exists, or that a text is absent."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from memwarden.enforcement.prover.seen import Absence, Answer, Presence, Verdict, plain

SUFFIXES = {
    "python": (".py", ".pyi"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "typescript": (".ts", ".tsx", ".mts", ".cts"),
    "go": (".go",),
    "rust": (".rs",),
    "java": (".java",),
    "ruby": (".rb", ".rake"),
    "c#": (".cs",),
    "php": (".php",),
}
_LONGEST_SENTENCE = 400
_PROJECT = r"(?:the|this) (?:project|repo|repository|code|codebase)"
_TEXT = r"(?:the (?:text|word|string) )?(?P<text>`[^`]+`|\"[^\"]+\"|\S+)"
_VERB = r"(?P<verb>contain|mention|import|call|use)s?"
_PLACE = rf"(?:{_PROJECT}|(?P<place>\S+))"
_LANGUAGE = rf"(?:(?P<language>{'|'.join(SUFFIXES)}) )?"
_DENIALS = (
    rf"(?:no {_LANGUAGE}(?:files?|code|module)|nothing)(?: (?:in|under) {_PLACE})? {_VERB} {_TEXT}",
    rf"{_PLACE} (?:does not|doesn't|never) {_VERB} {_TEXT}",
    rf"{_PLACE} (?P<verb>contain|ha)s no {_TEXT}",
    rf"there (?P<verb>is|are) no {_TEXT} in {_PLACE}",
    rf"{_TEXT} (?:does not|doesn't) (?P<verb>appear|occur) in {_PLACE}",
    rf"{_TEXT} is (?:not|never) (?P<verb>mention|import|call|use)e?d(?: anywhere)?"
    rf"(?: in {_PLACE})?",
)


@dataclass(frozen=True)
class Denial:
    """A sentence that says that a text is in none of some files."""

    verb: str
    text: str
    is_quoted: bool
    place: str
    language: str

    @property
    def is_about_code(self) -> bool:
        """Then a comment or a document that has the word does not count against it."""
        return self.verb in ("import", "call", "use")

    @property
    def may_deny_a_path(self) -> bool:
        """As "The project has no setup.py" does, which no search of text can show."""
        return self.verb in ("ha", "is", "are", "contain")

    def covers(self, path: str) -> bool:
        if self.language and not path.lower().endswith(SUFFIXES[self.language]):
            return False
        glob = self.place.replace("**/", "*")
        return not self.place or fnmatchcase(path, glob) or path.startswith(f"{self.place}/")


def read_denial(sentence: str) -> Denial | None:
    for shape in _DENIALS if len(sentence) <= _LONGEST_SENTENCE else ():
        if found := re.fullmatch(shape, plain(sentence), re.IGNORECASE):
            said = found.groupdict("")
            text = said["text"].strip('`"')
            place = said["place"].strip("`").removeprefix("./").rstrip("/")
            verb, language = said["verb"].lower(), said.get("language", "").lower()
            text = text.removesuffix("()") if verb == "call" else text
            return Denial(verb, text, text != said["text"], place, language) if text else None
    return None


def judge_absence(sentence: str, absence: Absence) -> Verdict:
    """The agent's pattern may be too narrow, so this rests on the server's own search."""
    if (denial := read_denial(sentence)) is None:
        is_plain = re.fullmatch(r"[\w =-]+", absence.pattern) and "{" not in absence.glob
        return Verdict(
            Answer.UNPROVED,
            "A search that finds nothing shows only that a text is absent.",
            f"No file in {absence.glob} contains `{absence.pattern}`" if is_plain else "",
        )
    for mention in absence.mentions:
        if _disproves(denial, mention.line):
            return Verdict(Answer.CONTRADICTED, f"The search missed {mention.observed}")
    if absence.mentions:
        return Verdict(Answer.UNPROVED, f"The search missed {absence.mentions[0].observed}")
    if not absence.is_complete:
        return Verdict(Answer.UNPROVED, "Not every file that it speaks of could be searched.")
    if not _means_the_text(denial, absence.pattern):
        return Verdict(
            Answer.UNPROVED,
            "A search shows that a text is absent, not that the thing which it names is.",
            f"No file in {absence.glob} contains `{denial.text}`",
        )
    return Verdict(Answer.PROVED)


def _means_the_text(denial: Denial, pattern: str) -> bool:
    """Code can use Postgres, or contain secrets, without the word."""
    sought = re.sub(r"\\[bsw][*+]?|\\", "", pattern)
    if denial.verb == "use" or denial.text.lower() not in sought.lower():
        return False
    if denial.is_quoted or denial.verb in ("mention", "appear", "occur"):
        return True
    if denial.verb == "import":
        return denial.text in sought and denial.text.islower()
    return f"{denial.text}(" in sought or bool(re.search(r"\w[_.(]|^TODO$|^FIXME$", denial.text))


def _disproves(denial: Denial, line: str) -> bool:
    text = re.escape(denial.text)
    if denial.verb == "call":
        return bool(re.search(rf"(?<![\w.])(?<!def ){text}\(", line))
    if denial.is_about_code:
        imported = rf"^\s*(?:import|from|use|using) {text}\b|(?:from |require[( ])['\"]{text}['\"/]"
        return bool(re.search(imported, line, re.IGNORECASE))
    return denial.text in line and (denial.is_quoted or denial.verb == "mention")


def judge_presence(sentence: str, presence: Presence) -> Verdict:
    noun = "(?:folder|directory)" if presence.is_folder else "file"

    def named(path: str) -> str:
        written = rf"`?(?:\./)?(?-i:{re.escape(path)}){'/?' * presence.is_folder}`?"
        return rf"(?:(?:the|an?) )?(?:{noun} (?:named |called |at )?)?{written}(?: {noun})?"

    folder, _, name = presence.path.rpartition("/")
    path = named(presence.path)
    root = rf"(?:at|in) the (?:(?:project|repo|repository) )?root(?: of {_PROJECT})?"
    where = rf"in `?(?-i:{re.escape(folder)})/?`?" if folder else root
    shapes = (
        rf"{path} (?:exists|is present|is a {noun})(?: in {_PROJECT})?",
        rf"{named(name)} (?:exists|is) {where}",
        rf"(?:there is|{_PROJECT} (?:has|contains)) (?:{path}|{named(name)}(?: {where})?)",
    )
    if any(re.fullmatch(shape, sentence, re.IGNORECASE) for shape in shapes):
        return Verdict(Answer.PROVED)
    denied = rf"{path} (?:does not exist|doesn't exist|is missing)|there is no {path}"
    if re.fullmatch(denied, sentence, re.IGNORECASE):
        return Verdict(Answer.CONTRADICTED, f"The server saw: {presence.observed}")
    return Verdict(Answer.UNPROVED, "A path shows only that it exists.", f"{presence.path} exists")
