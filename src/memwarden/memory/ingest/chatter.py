"""The words of conversation that say nothing about a project when they stand alone."""

from memwarden.reading.prose import word_set

GREETINGS = word_set(
    "hi hello hey heya hiya howdy yo greetings morning afternoon evening night goodnight bye "
    "goodbye cya ttyl cheers thanks thank thx ty tia welcome regards sincerely congrats "
    "congratulations "
    "hallo guten morgen abend danke dank vielen tschüss zusammen bitte grüße "
    "bonjour bonsoir salut merci beaucoup revoir au tous "
    "hola buenos buenas días tardes noches gracias muchas adiós todos "
    "ciao buongiorno grazie mille tutti olá oi obrigado obrigada bom dia hoi bedankt hej tack "
    "cześć dziękuję merhaba teşekkürler привет здравствуйте спасибо всем пока добрый день "
    "مرحبا شكرا שלום תודה नमस्ते धन्यवाद"
)
UNSPACED_GREETINGS = (
    "こんにちは|こんばんは|おはよう(?:ございます)?|(?:どうも)?ありがとう(?:ございます|ございました)?"
    "|お疲れ様(?:です|でした)?|よろしくお願いします|了解(?:です|しました)?"
    "|[你您]好|大家好|早上好|谢谢[你您]?|謝謝|再见|好的|안녕하세요|감사합니다|สวัสดี(?:ครับ|ค่ะ)?"
)
_NOISES = (
    "ok okay okey kk k yes yeah yep yup ya no nope nah oh ah aha eh hm hmm hmmm mhm um uh uhh er "
    "wow whoa woah ugh oops yikes phew meh yay huh lol lmao rofl haha hahaha hehe omg wtf damn "
    "brb afk np nvm btw fyi lgtm sgtm wfm ack roger gotcha ditto alright please pls plz "
    "ja nein genau gut klar oui non accord parfait sí vale perfecto claro да нет хорошо"
)
_JUDGEMENTS = (
    "good great fine nice cool awesome amazing excellent perfect wonderful fantastic brilliant "
    "lovely neat sweet super solid fair bad terrible awful annoying weird strange odd funny fun "
    "crazy interesting exciting helpful useful important right wrong correct true exactly clear "
    "unclear easy hard tricky tough simple obvious reasonable sensible smart better best glad "
    "happy sad sorry tired busy ready sure certain excited proud lucky frustrating outdated "
    "impressive beautiful inspiring worth lifesaver"
)
_DEGREES = (
    "really actually basically honestly totally absolutely definitely certainly indeed quite "
    "pretty much lot lots bit little well anyway anyways though still yet already even ever "
    "now later soon earlier today far almost enough else like maybe perhaps probably course "
    "kinda always never first next last quick quickly long few many one two another back away "
    "ahead "
    "forward along around up down off out over without"
)
_VAGUE_NOUNS = (
    "thing things stuff something anything nothing everything someone anyone everyone everybody "
    "anybody folks guys team mate friend man way idea point question answer problem issue case "
    "sense moment minute second sec time day week weekend job news questions ideas thoughts "
    "detail details info "
    "information update change correction confusion mistake worries worry mind luck pleasure plan "
    "example summary explanation feedback patience fault deal catch topic part rest"
)
VAGUE_VERBS = word_set(
    "get got go going gone went come came make made take took give let see saw seen know knew "
    "think thought guess mean meant say said tell told talk speak chat hear heard ask sound seem "
    "feel felt hope wish want need try done keep leave put find found understand understood "
    "agree appreciate apologize apologise forget forgot remember imagine wait hang hold check "
    "start begin continue proceed move happen depend explain summarize summarise clarify share "
    "look help work note follow love enjoy miss set bet wonder figure matter gonna wanna "
    "gotta won cannot"
)
EMPTY_WORDS = GREETINGS | word_set(" ".join([_NOISES, _JUDGEMENTS, _DEGREES, _VAGUE_NOUNS]))
PLAIN_HEADINGS = word_set(
    "notes note summary overview introduction intro background context details misc miscellaneous "
    "general other discussion minutes meeting log transcript conversation chat updates update "
    "facts findings highlights readme tl dr key points"
)

OPENERS = r"""
    ok(?:ay)?|alright|oh|ah|hm+|u[mh]+|yeah|yep|yup|btw|fyi|anyways?|also|and|but|so(?!\ far)
  | actually|honestly|basically|hi|hey|lol|haha|wow|oops|ugh|by\ the\ way|never\ mind
  | (?:please\ |just\ )?(?:remember|note|keep\ in\ mind|be\ aware)\ that|please(?=\ (?:always
        |never))
  | (?:it\ )?turns\ out(?:\ that)?|just\ so\ you\ know|for\ the\ record|for\ what\ it's\ worth
"""
"""Dropped from the start of a sentence."""
MARKED_OPENERS = r"""
    yes|no|nope|sure(?:\ thing)?|right|well|now|great|good|cool|nice|perfect|done|got\ it|sorry
  | hello|thanks|thank\ you|(?:good\ )?(?:morning|afternoon|evening)|of\ course|absolutely|exactly
  | understood|noted|agreed|correct|no\ (?:worries|problem)|(?:sounds|looks)\ good|makes\ sense
  | (?:good|great)\ (?:question|point|catch|news)|heads[ -]up|(?:please\ )?(?:note|remember)|wait
  | (?:one\ more|another|last)\ thing|(?:quick\ )?(?:update|reminder|note)|correction|in\ short
  | to\ (?:be\ clear|summari[sz]e|recap|clarify)|in\ summary|tl;dr|all|team|everyone|folks|there
  | as\ (?:I|we)\ (?:said|mentioned|discussed)|you're\ (?:absolutely\ )?right|however|finally
  | (?:verified\ |confirmed\ )?fact(?:\ \(\w+\))?|sorry\ (?:for|about)\ \w+(?:\ \w+)?
  | let\ me\ (?:be\ clear|clarify|explain|add)|(?:un)?fortunately|that\ said
        |thanks\ for\ \w+(?:\ \w+)?
"""
"""Dropped from the start when a comma, colon or dash follows."""
NARRATION = r"""
    (?:now\ |first,?\ |next,?\ |then\ )?(?:let\ me|lemme)\b
  | let(?:'s|\ us)\ (?:see|look|check|start|begin|get|take|dive|move\ on|continue|talk|discuss
        |chat|wrap|circle|catch|pick\ up|figure|find\ out|think|go\ over)\b
  | (?:i'll|i\ will)\ (?:take\ a\ look|have\ a\ look|look\ into|get\ back|(?:let|keep|ping
        |message|tell)\ you|be\ back)
  | (?:i'm\ |i\ am\ |still\ )?(?:looking\ into|working\ on|checking|digging\ into)\ (?:it|that|this)
  | (?:just\ )?(?:one|a)\ (?:moment|second|sec|minute)\b(?!\ (?:is|of))|(?:hold|hang)\ on\b
        |bear\ with
  | feel\ free\ to\ (?:ask|reach|ping|let)|(?:don't|do\ not)\ hesitate
        |(?:please\ )?let\ (?:me|us)\ know
  | (?:i\ )?hope\ (?:this|that|you|it\ helps|all|every)|good\ luck|take\ care|see\ (?:you|ya)
  | (?:i'm\ |i\ am\ |i'd\ be\ |i\ would\ be\ )?(?:so\ |really\ )?(?:glad|happy|sorry)\ (?:to
        |for|about|i|you|that|it)\b
  | (?:i|my)\ apolog|i\ (?:really\ )?appreciate|as\ an\ ai\b|have\ a\ (?:\w+\ )(?:day|one
        |weekend|evening)
  | (?:i\ )?(?:have\ to|gotta|got\ to|need\ to)\ (?:run|go|dash)(?:\W*$|,)|(?:nice|good
        |great)\ to\ (?:meet|see|hear|know)
  | (?:good|great|fair|right)\ call\W*$|(?:don't\ )?\w+\ (?:that|this)(?:\ (?:here|again|now))?\W*$
  | here(?:'s|\ is|\ are)\ (?:what|how|the|a|an|some|my)\b[^:]*:?$
  | that(?:'s|\ is|\ was|\ sounds)\ (?:like\ )?(?:such\ )?an?\ (?:\w+\ ){1,3}\w+\W*$
"""
OWN_NEXT_STEP = r"""
    (?:now\ |first,?\ |next,?\ |then\ )?(?:i'll|i\ will|i'm\ going\ to|i\ am\ going\ to|i\ need\ to
        |i\ can\ help|let's)\b
"""
"""An assistant says this before it acts. From a person it is a commitment."""
PLEASANTRIES = r"""
    (?:many\ )?thanks?\b|happy\ \w+(?:\ \w+)?\W*$|welcome\b(?!\ (?:e-?mail|page|screen|message))
  | (?:hi|hello|hey|dear|bye|cheers|congrats|good\ (?:morning|afternoon|evening|night))\b
    (?:,?\ [\w.-]+){0,2}\W*$
"""
SMALL_TALK = r"""
    \b(?:(?:nice|lovely|awful|terrible|beautiful|great)\ weather|weather(?:'s|\ is|\ was)|raining
  | coffee\ (?:machine|break)
  | (?:grab|grabbing|need|get|getting)\ (?:a\ |some\ |more\ )?(?:coffee|lunch)
  | (?:off|going|out)\ (?:to|for)\ lunch|stuck\ in\ traffic|running\ late|on\ mute|my\ weekend)\b
"""
PRAISE = r"""
    \b(?:awesome|amazing|great|wonderful|fantastic|brilliant|inspiring|proud|perfect|lovely|cool
  | beautiful|impressive|excellent|can't\ wait|looking\ forward|rooting\ for|means\ a\ lot)\b
"""
"""Filler when it is exclaimed or said to someone."""
REQUEST = r"""
    (?:please\ |now\ |just\ )*(?:tell|show|give|explain|describe|help|look|check|fix|run|try|go
        |continue|summari[sz]e|take\ a\ look)\b(?!\ (?:is|are|was|has|\w+s\ (?:are|run)))
"""
