"""Wording that says its author is not sure, or commits to nothing that could be checked."""

import re

_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]{0,200}”|(?<!\w)'[^'\n]{0,200}'(?!\w)")

_DOUBT = r"""
    probably|possibly|perhaps|maybe|presumably|apparently|supposedly|seemingly|allegedly
  | reportedly|arguably|hopefully|conceivably|potentially|(?:un)?likely|might|ought\ to
  | seem(?:s|ed)?|appear(?:s|ed)?\ (?:to|that|as\ if)|it\ appears|(?:look|sound|feel)s\ as\ if
  | (?:^|(?<=it\ )|(?<=this\ )|(?<=that\ )|(?<=[.,;:]\ ))(?:look|sound|feel)s\ like
  | could\ (?:well\ |also\ |still\ )?(?:be|have)|should\ (?:now\ )?(?:work|pass|fix|be\ (?:fine|ok))
  | (?:is|are|was|were)\ (?:supposed|believed|thought|assumed|said|rumou?red)\ to
  | in\ theory|chances\ are|rumou?r\ has\ it|unclear|unsure|uncertain|(?:low|little)[ -]confidence
  | not\ (?:\S+\ )?(?:sure|certain|confident)|(?:pretty|fairly|almost|mostly|\d+%)\ (?:sure|certain)
  | almost\ certainly|hard\ to\ (?:say|tell)|no\ idea|who\ knows|tbd|to\ be\ confirmed
"""
_OPINION = r"""
    (?:i|we)(?:'d|\ would|\ do\ not|\ don't)?\ (?:think|believe|guess|suspect|assume|suppose|reckon
        |feel|imagine|hope|bet|doubt|presume|wonder|heard|say)
  | i\ (?:expect|recall|remember)|i'm\ (?:guessing|assuming)|i\ am\ (?:guessing|assuming)
  | (?:i|we)\ (?:have|did|could|can|do)(?:n't|'t|\ ?not)\ (?:check|verif|confirm|test)\w*
  | (?:i\ do(?:n't|\ not)\ know|we\ do(?:n't|\ not)\ know\ (?:if|whether|why|yet))
  | (?:my|best|a\ wild)\ (?:guess|hunch|impression|understanding)|in\ my\ opinion
  | as\ far\ as\ (?:i|we)|from\ what\ (?:i|we)|if\ (?:i|memory)\ (?:recall|remember|serves)
  | if\ i'm\ not\ mistaken|to\ my\ knowledge|afaik|afaict|iirc|imo|imho
"""
_VAGUE = r"""
    somehow|somewhere|somewhat|kinda|sorta|more\ or\ less|or\ (?:so|something|thereabouts)
  | something\ like|some\ (?:kind|sort)\ of|(?:is|are|it's)\ (?:kind|sort)\ of|give\ or\ take
  | (?:roughly|approximately|(?:is|are|takes?)\ (?:about|around))(?=\ \d)|\d+-?ish
"""
# Permission has a limit or an actor who is allowed: "may contain up to 5", "admins may delete".
_PERMISSION = re.compile(
    r"\bmay (?:not|only|never)\b(?! (?:be|have|work)\b)|\bonly\b.{0,80}\bmay\b"
    r"|\bmay\b.{0,80}\b(?:at most|at least|up to|no more than|exceed|only|null|empty|omitted)\b"
    r"|\b(?:user|admin|client|caller|customer|guest|member|owner|operator|agent|contributor"
    r"|reviewer|maintainer|developer|administrator|anyone|nobody)s? may\b(?! (?:be|have)\b)"
)
_MONTH = re.compile(
    r"\b(?:in|of|since|until|by|from|on|last|next|mid|early|late|\d\w{0,3}) may\b(?! [a-z])"
    r"|\bmay,? \d"
)
_HEDGE = re.compile(rf"(?<![\w./-])(?:{_DOUBT}|{_OPINION}|{_VAGUE})(?![\w(/-]|\.\w)", re.VERBOSE)
_MAY = re.compile(r"(?<![\w./-])may(?![\w(/-])")


def find_hedge(text: str) -> str | None:
    """The hedging words, if any. Quoted text and names in code (`maybe_flush`) are no hedge."""
    plain = " ".join(_QUOTED.sub(" _ ", text.replace("’", "'")).split())
    # A capital in mid-sentence makes a name: the Maybe type, the month of May.
    plain = re.sub(r"(?<=[a-z,] )(?:Maybe|May)\b", "_", plain).lower()
    if found := _HEDGE.search(plain):
        return found[0]
    for sentence in re.split(r"[.;] ", plain):
        if "may or may not" in sentence:
            return "may or may not"
        if _MAY.search(_MONTH.sub("", sentence)) and not _PERMISSION.search(sentence):
            return "may"
    return "?" if re.search(r"\w\?+$|\(\?\)", plain) else None
