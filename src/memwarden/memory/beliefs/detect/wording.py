"""Cut a text into plain clauses, and take out of each what it says is no longer so."""

import re
from collections.abc import Iterator

_MOST_CHARS = 1200
_MOST_SENTENCES = 8
_MOST_CLAUSES = 4
_LONGEST_CLAUSE = 300

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE_END = re.compile(
    r";\s+|\s[-–—]+\s|,\s+(?:but|so|and)\s+|\s(?:and|but)\s(?=(?:the|we|it)\s\w+\s\w+\s)"
    r"|(?<=\w)\sand\s(?=(?:\w+\s){1,2}(?:is|are)\s)"
)
_ANNOUNCEMENT = re.compile(
    r"^(?:(?:update|correction|change|change of plan|actually|heads[ -]up|edit)\s*[:,]"
    r"|(?:as of|since|starting|effective|from now|after)\b[^,]{0,40},|going forward,?)\s*",
    re.I,
)
_NO_ASSERTION = re.compile(
    r"(?:if|maybe|perhaps|todo|thanks?|hi|hey|hello|wow|oh|sorry|no,|let|what|how)(?!\w)",
    re.I,
)
_HEADING = re.compile(r"([\w-]{1,40}): (?=[A-Z]\S* \D|\S+ \S+ \S)")
_LABEL = re.compile(r"^(?:note|fyi|decision|reminder|rule|btw|important|ok|okay)\s*[:,]\s*", re.I)
_REASON = re.compile(
    r",?\s(?:because|since|due to|so that|in order to|which|as of|as agreed|following the"
    r"|after the \w+ (?:incident|outage|review|migration|audit)|(?:last|this) (?:week|month|sprint"
    r"|quarter|year)|yesterday"
    r"|to (?:reduce|avoid|save|cut|improve|fix|speed|prevent|match|keep))\b.*",
    re.I,
)
_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in (
        (r"\b(?:can't|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"'re\b", " are"),
        (r"'(?:s|ve|ll|d)\b", ""),
        (r"(?<! is)\s\([^()]*\)", ""),
        (r"\b(?:from now on|these days|going forward)\b", "now"),
        (r"\bno longer\b", "now not"),
        (r"\b(?:stopped|stop|quit) (?=\w+ing\b)", "now not "),
        (r"\b(?:dropped|removed|ended) support for\b", "now not support"),
        (r"\b(is|are) ((?:now |not )*)required\b(?! to)", r"\1 \2mandatory"),
        (r"\b(?:turned |switched |(?<=is )|(?<=are )|(?<=now ))off\b", "disabled"),
        (r"\b(?:turned on|switched on|(?<=is )on(?= by default|\W*$| in | for ))", "enabled"),
        (r"\btimes? out\b", "timeout is"),
        (r"\bpull requests?\b", "PR"),
        (r"\bchecked in\b(?!\s\w)", "committed"),
        (
            r"\b(is|are) (now )?(?:called|named)\b(?! (?:by|from|on|when|after|before|with|in)\b)",
            r"name \1 \2",
        ),
        (r"\bopt-(in|out)\b", r"opt\1"),
        (r"\b(?:took|has taken) over as\b", "is now the"),
        (r"\b(?:took|has taken) over\b", "now owns"),
        (r"^((?:for|in|on) [^,]{1,40}?),? ((?:we|use|always|never) .*)", r"\2 \1"),
        (r"\breal[ -]time\b", "realtime"),
        (r"\bnon-(?=[a-z])", "not "),
        (r"\b(?:is|are) (now )?(?:responsible for|in charge of)\b", r"\1owns"),
        (r"(?<!kept )(?<!stored )\blocally$", "in development"),
        (r"\blocally$", "on local disk"),
        (r"\b([a-z_]\w*)=(?=\w)", r"\1 is "),
        (r"^there (?:is|are) (now )?(?=\d)", r"we \1have "),
        (r"\b(?:left|abandoned|ditched|dropped) (\S+) for\b", r"moved from \1 to"),
        (r"^([\w -]{1,40}): (?=\S+ \S+ \S+$)", r"\1 is "),
        (r"\b(?:read-)?write(?= access\b)", "writable"),
        (r"^it is (not )?(\w+) to (.+)", r"\3 is \1\2"),
        (r"\bby hand\b", "manually"),
        (r"\bright now\b", ""),
        (
            r"^(.+?) (?:is|are) (now |not )?(owned|maintained|handled|managed|approved) by (.+)",
            r"\4 does \2\3 \1",
        ),
        (r"\bread-only\b", "readonly"),
        (r"\b(front|back)[ -]end\b", r"\1end"),
        (r"\b(?:up to|no more than|at most)\b(?= \d)", "max"),
        (r"\b(?:decided|agreed|chose|going) to (?=use|go|move|switch|keep|adopt)", "now "),
        (r"^([\w. -]{1,40}?)\s?(?:=\s?|:\s)(?=\S+(?: \S+)?$)", r"\1 is "),
    )
]
_GONE = "removed|dropped|retired|deprecated|decommissioned|abandoned|discontinued|gone|shut down"
# `former` is what was given up, and `drop` what is cut from the clause.
_FORMER = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?<!is )(?<!are )\b(?:scal|mov|migrat|switch|chang|upgrad"
        r"|downgrad|bump|rais|lower|increas|decreas|reduc|renam"
        r"|rewr|ported|went|relocat|updat|pushed|postpon|extend|shorten|cut|shift|revert|convert|transi"
        r"|resched|reassign|gr[eo]w|owns)\w*\b.*?"
        r"(?P<drop> (?:away from|from|off(?: of)?) (?P<former>.+?))(?= (?:to|onto|for|in) |$)",
        r"(?P<drop>,? (?:instead of|rather than|in place of|(?:up|down) from) (?P<former>.+?))"
        r"(?= (?:for|in|on|as) |,|$)",
        r"(?P<drop>(?:,| and) not (?P<former>.+))$",
        r"^(?P<drop>instead of (?P<former>.+?),)",
        r"\b(?:replac|swapp?)(?:ed|ing)?(?: out)?"
        r"(?P<drop> (?P<former>(?!by |with ).+?)) (?:with|for|by) ",
        r"^(?P<drop>(?P<former>.+?) (?:was|is|were|are|has been|have been) replaced) (?:by|with) ",
        r"^(?!we )\S+(?: \S+)? (?:has )?replace[sd](?P<drop> (?P<former>.+?))(?= (?:as|for|in) |$)",
        r"\b(?:dropped|removed|retired|ditched|abandoned|got rid of|decommissioned)"
        r"(?P<drop> (?P<former>(?!from |to |in |after |by ).+?))(?= (?:from|for|in|and) |$)",
        rf"^(?P<drop>(?P<former>.+?) (?:is|are|was|were|has been|have been)(?: now)? (?:{_GONE}))$",
        r"^(?P<drop>(?P<former>the .+?) (?:was|has been) deleted)$",
        r"\bprefers? .+?(?P<drop> (?:over|to) (?P<former>.+?))(?= (?:for|in|on|when) |$)",
    )
]


def split_heading(text: str) -> tuple[str, str]:
    """`Ana: I use vim` and `billing: The timeout is 5 s` speak only for Ana and for billing."""
    found = _HEADING.match(text)
    if found is None or _ANNOUNCEMENT.match(text) or _LABEL.match(text):
        return "", text
    return found[1].casefold(), text[found.end() :]


def sentences(text: str) -> list[str]:
    """The first few that assert something."""
    found = (" ".join(s.split()) for s in _SENTENCE_END.split(text[:_MOST_CHARS].replace("’", "'")))
    asserting = [s for s in found if s and not s.endswith("?") and not _NO_ASSERTION.match(s)]
    return asserting[:_MOST_SENTENCES]


def clauses(sentence: str) -> Iterator[tuple[str, bool]]:
    """Each clause, and whether it was announced as a change."""
    plain, announced = _ANNOUNCEMENT.subn("", _LABEL.sub("", sentence.rstrip(".!")))
    for clause in _CLAUSE_END.split(plain)[:_MOST_CLAUSES]:
        if len(clause) <= _LONGEST_CLAUSE:
            yield _simplified(clause), bool(announced)


def _simplified(clause: str) -> str:
    clause = _REASON.sub("", clause)
    for pattern, replacement in _REWRITES:
        clause = pattern.sub(replacement, clause)
    return clause


def split_off_former(clause: str) -> tuple[str, str]:
    """`moved from X to Y` gives `moved to Y` and `X`."""
    for pattern in _FORMER:
        if found := pattern.search(clause):
            before, after = clause[: found.start("drop")], clause[found.end("drop") :]
            kept = (before or "we moved") + after
            kept = re.sub(r"\b(?:dropped|removed|retired|ditched|got rid of)\b", "moved", kept)
            return re.sub(r"\bin favou?r of\b", "to", kept), found["former"]
    return clause, ""
