"""Classes of ordinary English words that a description is read with. None names a value."""

from memwarden.reading.prose import word_set

PARTIES = word_set(
    "user customer client patient employee member person people subscriber contact vendor supplier "
    "student candidate applicant tenant guest author owner contractor company project team "
    "mr mrs ms miss dr prof professor doctor sir named called alias aka"
)
"""Words that say what kind of party a name is."""

ROLES = word_set(
    "admin agent aide alumnus analyst architect artist athlete attendee attorney captain chair "
    "chef chief clerk coach colleague colonel dev diplomat executive expert founder general guard "
    "guide head hire host intern judge lead lieutenant mechanic medic midwife nurse pal paralegal "
    "pilot principal pupil rabbi recruit rep reverend secretary senior junior sergeant specialist "
    "staff surgeon temp trainee trustee vet witness attendant associate graduate undergrad postdoc "
    "lawyer designer driver player teacher manager engineer developer officer director landlord "
    "city town branch office store shop site server service cluster database table bucket device "
    "machine node app product brand repo repository channel group squad firm bank school hospital"
)
"""Nouns that stand before a name, and have a capital only at the start of a sentence."""

RECORDS = word_set(
    "record data info information detail profile entry memory note mention reference file history "
    "account id identifier number name username handle login thing stuff fact personal related "
    "pii gdpr erasure deletion request format form variant spelling version copy"
)
"""Words for "whatever is kept", which narrow nothing."""

QUALIFIERS = word_set(
    "current currently present latest old older previous former new main primary default usual "
    "favourite favorite preferred preference choice chosen status state situation type kind "
    "setting value level habit plan ownership affiliation use used usage now original exact "
    "exactly specific specifically"
)
"""Words that fit any attribute."""

RELATIONS = word_set(
    "mother father mom mum dad parent sister brother sibling son daughter child kid wife husband "
    "spouse partner girlfriend boyfriend fiance fiancee aunt uncle cousin niece nephew grandmother "
    "grandfather friend neighbor neighbour roommate colleague coworker boss manager assistant "
    "mentor landlord dog cat"
)
"""In "Ann's sister", the statement is about someone other than Ann."""

ALSO_WORDS = word_set(
    "amber april art august autumn basil bill bob brook buck carol chase chip clay cliff cook "
    "crystal daisy dale dawn dean don drew earl faith fern frank gene glen grace grant guy harmony "
    "hazel heather holly hope hunter iris ivy jack jade jasmine joy june lance lily mark mason max "
    "may miles nick norm olive page pat patience pearl penny pierce ray reed rich rob robin rose "
    "ruby rusty sage sandy scout sky sue summer victor violet wade ward will eve ash bud gay rod "
    "black brown gray green white young long baker smith king price wood stone bell hill park"
)
"""Names of people that are ordinary words too."""

ABBREVIATIONS = {
    "street": "st",
    "avenue": "ave",
    "road": "rd",
    "boulevard": "blvd",
    "incorporated": "inc",
    "corporation": "corp",
    "limited": "ltd",
}

NAME_SUFFIXES = word_set("jr sr ii iii iv")

EVERYDAY_TOPICS = tuple(
    """
    job company profession income banking tax insurance shopping housing hometown address travel
    transport vehicle family marriage friendship parenting animals school language religion
    politics nationality age birthday appearance clothing health illness allergy medicine sleep
    exercise sport food cooking beverage alcohol tobacco hobby music books film games art
    gardening weather holiday schedule meeting event phone computer email password subscription
    payment colour name furniture charity law database server network hosting deployment testing
    logging security browser editor programming framework version license documentation storage
    cache queue budget deadline team customer office
    """.split()  # noqa: SIM905
)
"""Only ever held against a match: a clause that is plainly about one of these is left alone."""

EMPTY_PHRASES = (
    "is here",
    "has a thing",
    "did something last week",
    "likes it a lot",
    "uses one every day",
    "was there in 2020",
    "does not do that",
    "switched to another one",
    "now has a new one",
    "status",
    "current preference",
    "information",
)
"""What these have in common is taken out of every vector, so that only topics are compared."""
