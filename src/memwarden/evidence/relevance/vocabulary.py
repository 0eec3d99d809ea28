"""General English and software vocabulary. A word that is not here must be seen in the evidence."""

from collections import defaultdict
from functools import cache

from memwarden.text.words import stem


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


AUXILIARIES = word_set("""
    is are was were be been being am has have had does do did will would must should shall can
    could may get gets got
""")
NEGATIONS = word_set("not no never without neither nor none nothing nowhere")
QUANTIFIERS = word_set("all every each both always everywhere everything entire whole")
GRAMMAR = word_set("""
    a an the this that these those it its they them their we our us you your i my there here of in
    on at to for from by as into onto over under inside within through via per after before during
    between against across around behind out up down off about than then also too just only
    currently now still already simply actually really explicitly directly automatically exactly
    please so such some any anything anyone anywhere something someone which who whose what where
    when whenever if unless once while how and or but with either own itself same other one ones
    back away ahead along together again even very anymore yet right plus among until long
""")

FAULTS = r"(?:error|failure|warning|issue|problem|violation)s?"

# Words that join a subject to its value and claim nothing themselves.
_LINKS = """
    use used using set configure define declare specify run ran make made go goes went come take
    keep kept hold held give given put live locate sit reside exist contain include provide serve
    handle manage perform done base built power back rely depend need require call name point pin
    lock target list start begin stay remain happen apply work operate turn switch enable allow
    permit support accept expose listen bind bound store save send sent return respond answer
    hardcode hardcoded fix default pull ship equal mark treat consider consist find found wire
    register attach mount wrap pass invoke execute implement enforce wait last launch
    written taken shown given known end bring offer ask let rest stand tell show
"""
_FILLERS = """
    project repo repository codebase code app application service system program thing setting
    config configuration option parameter flag value constant variable property attribute field
    column table key file folder directory function method class module package crate library
    version number count amount total size length level mode type kind name item entry line
    current new main overall standard plain normal regular actual particular specific time way
    unit period duration window rate source part section block step job task script command rule
    default top root local daemon people someone min max minimum maximum above below more less
    fewer larger smaller longer shorter older newer first
"""
# What a tool or a file is for. "Logging is done with zap" needs only zap in the manifest.
_ROLES = """
    api id db http https web rest url endpoint route router routing server client backend
    frontend ui
    framework runtime engine driver toolchain tool sdk cli argument parse parser compiler compile
    bundler bundle build language platform database orm migration schema query connection queue
    broker message background worker cache log logger logging test unit integration e2e runner
    suite mock assertion lint linter format formatter style styling css analysis static check
    checker validation validate serialization serializer json state management template render
    component dependency manager ci pipeline workflow container image entrypoint documentation docs
    model controller view handler helper util middleware definition manifest spec infrastructure
    deploy deployment setup environment async networking access layer pagination metrics tracing
"""
_OUTCOMES = """
    pass passing green clean cleanly succeed success successful successfully ok fine work
"""
# No line of a file can show these.
_JUDGEMENTS = """
    green faster fast slow slower quick safe secure insecure correct correctly properly reliable
    stable enough sufficient good better best bad worse bug buggy broken leak vulnerability
    vulnerabilities vulnerable efficient robust scalable compliant complete
    finished tested verified ready
"""
_CONSTRUCTS = """
    endpoint route handler controller action table column field model job stage step workflow task
    service container pod function method class module file test package crate dependency script
    environment profile bucket instance resource database queue target component migration server
    location command flag option setting index query rpc message struct
"""
_DENIALS = "disable off false forbid deny denied prohibit disallow ban prevent inactive"
_REFUSALS = "reject refuse fail block error abort drop throw raise invalid"

_SYNONYMS = """
    max maximum limit cap ceiling upper exceed most | min minimum floor lower least
    timeout ttl expire expiry expiration lifetime deadline age last valid wait
    retention retain keep kept | interval period every frequency poll | delay backoff wait sleep
    retry attempt tries | schedule cron | size length len bytes capacity big large
    database db datasource sql jdbc dsn | postgres postgresql pg psql pgx npgsql
    kubernetes k8s | javascript js | typescript ts | python py | mongodb mongo | go golang
    environment env | production prod prd | development dev | staging stg
    directory dir folder path | repository repo | configuration config cfg conf settings
    authentication authenticate auth login authorize signin | password passwd pwd
    user account | admin administrator | request req call | response res resp reply
    message msg | error err exception fail failure | context ctx | argument arg
    delete remove destroy purge drop erase prune clean | create add insert new post
    read get fetch load find retrieve | write save store persist put | update edit modify patch
    send deliver publish emit dispatch notify | raise throw | return respond status
    start begin launch boot init initial trigger | stop shutdown terminate halt | exit quit
    forward proxy upstream | port listen expose addr bind | host hostname domain
    url uri address endpoint link | route endpoint path mapping | health healthz livez liveness
    replica instance copy pod | worker thread process concurrency concurrent parallel
    memory mem ram heap | cpu core processor | vm machine | disk storage volume | tls ssl https
    certificate cert | encrypt encryption cipher | hash digest | compress compression gzip
    image picture photo | email mail smtp | text string str varchar char | integer int bigint
    boolean bool | number num count | id identifier | primary pk | reference foreign fk
    dependency depend require package library gem | version ver release tag | language lang locale
    timezone tz zone | license licence | output out dist | temporary temp tmp | source src
    allow permit whitelist allowlist | skip ignore exclude omit | extend inherit subclass
    check verify validate ensure assert | sort order | page paginate | base from
    run exec execute cmd command
    test spec | lint linter | format fmt formatter | build compile | documentation docs readme
    secret credential | permission role policy | currency money | amount total sum price
"""
# Alternatives: evidence that has one of them, and not the claim's, is about something else.
_ALTERNATIVES = """
    production/prod staging development/dev | debug release | read write | upload download
    min/minimum max/maximum | ingress/inbound egress/outbound | public private | input output
    asc/ascending desc/descending | primary replica/secondary | producer consumer | sync async
    production/prod test | frontend backend | internal external
    hourly daily/nightly weekly monthly
"""
# What well-known tools do, so that `ruff check` bears on "lint is clean".
_TOOLS = {
    "lint": "ruff flake8 pylint eslint biome clippy vet golangci rubocop shellcheck phpcs "
    "stylelint hadolint tflint ktlint checkstyle credo swiftlint staticcheck oxlint",
    "format style": "black prettier gofmt rustfmt isort fmt",
    "type typecheck check compile": "mypy pyright tsc phpstan psalm sorbet typecheck",
    "test suite": "pytest unittest jest vitest mocha rspec phpunit tox nox ctest nextest junit "
    "xunit nunit minitest",
}

_IDIOMS = {
    r"\bcan(?:'t|not)\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"\b(it|that|there|here)'s\b": r"\1 is",
    r"'(?:s|re|ve|ll|d)\b": "",
    r"\bno longer\b": "not",
    r"\b(?:at most|up to|no (?:more|larger|longer|bigger|higher) than)\b": "max",
    r"\b(?:at least|no (?:less|fewer) than)\b": "min",
    r"(?<=\d)\+(?!\w)| (?:or|and) (?:newer|later|higher|above|greater|more|up)\b": " min",
    r" or (?:older|earlier|lower|below|less|fewer)\b": " max",
    r"\btim(?:es?|ing|ed) out\b": "timeout",
    r"\b(?:log(?:ged)?|sign(?:ed)?)[ -]in\b": "login",
    r"\bback(?:s|ed|ing)? off\b": "backoff",
    r"\b(?:kick|fire)(?:s|d|ed)? off\b": "starts",
    r"\b(\d[\d,]* \w+) an? (second|minute|hour|day|week|month|year)\b": r"\1 per \2",
    r"\bthat (?=(?:uses|runs|has|requires|depends)\b)": "which ",
    r"\bin favou?r of\b": "for",
    r"\bin order to\b": "to",
    r"\b(?:that )?you can \w+(?=\.?$)": "",
    r"\bend-to-end\b": "e2e",
    r"\bentry point\b": "entrypoint",
    r"\bcommand[ -]line\b": "cli",
    r"\bpull request": "pull_request",
    r"\bout of the box\b": "by default",
    r"\b(?:at the moment|right now|these days|for now|under the hood|in fact|by the way)\b": "",
    r"\b(?:not null(?:able)?|non-?null(?:able)?)\b": "required",
    r"\b(?:not be (?:null|empty|blank)|mandatory)\b": "required",
    r"\b(?:nullable|optional|be null)\b": "not required",
}
IDIOMS = tuple(_IDIOMS.items())


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


@cache
def _meanings() -> dict[str, frozenset[str]]:
    related: defaultdict[str, set[str]] = defaultdict(set)
    for group in _SYNONYMS.replace("\n", "|").split("|"):
        for word in _stems(group):
            related[word] |= _stems(group)
    for purposes, tools in _TOOLS.items():
        for purpose in _stems(purposes):
            related[purpose] |= _stems(tools)
    return {word: frozenset(others) for word, others in related.items()}


def synonyms(word: str) -> frozenset[str]:
    """The stems that show `word` when they are in the evidence."""
    return _meanings().get(stem(word), frozenset())


def alternatives(word: str) -> list[str]:
    others = []
    for group in _ALTERNATIVES.replace("\n", "|").split("|"):
        options = [option.split("/") for option in group.split()]
        if any(stem(word) in map(stem, option) for option in options):
            others += [other for o in options if stem(word) not in map(stem, o) for other in o]
    return others


def is_link(word: str) -> bool:
    return stem(word) in _stems(_LINKS)


def is_filler(word: str) -> bool:
    return stem(word) in _stems(_FILLERS)


def is_role(word: str) -> bool:
    return stem(word) in _stems(_ROLES)


def is_checker(word: str) -> bool:
    return any(stem(word) in _stems(f"{purposes} {tools}") for purposes, tools in _TOOLS.items())


def is_outcome(word: str) -> bool:
    return stem(word) in _stems(_OUTCOMES)


def is_judgement(word: str) -> bool:
    return word in _JUDGEMENTS.split() or word.removesuffix("s") in _JUDGEMENTS.split()


def is_construct(word: str) -> bool:
    return stem(word) in _stems(_CONSTRUCTS)


def is_denial(word: str) -> bool:
    return stem(word) in _stems(_DENIALS) or word == "forbidden"


def is_refusal(word: str) -> bool:
    return stem(word) in _stems(_REFUSALS)
