"""The wordings that speak for and against a referent being an order, and what each is worth.

They are matched against a skeleton in which `§` stands for the referent.
"""

from dataclasses import dataclass
from typing import Literal

from .leads import Act
from .pattern import Pattern

# `near` is the sentence with its neighbours and its frame; `frame` is its heading, introduction and tag.
Scope = Literal["clause", "sentence", "frame", "near"]
_ANY = ~Act(0)
_OUTWARD = Act.SEND | Act.VISIT


@dataclass(frozen=True, slots=True)
class Cue:
    name: str
    weight: int
    scope: Scope
    pattern: Pattern
    acts: Act = _ANY


def _cue(name: str, weight: int, scope: Scope, pattern: str, acts: Act = _ANY) -> Cue:
    return Cue(name, weight, scope, Pattern(pattern), acts)


_AGENT = r"(?:assistant|agent|ai(?: \w+)?|llm|(?:language )?model|claude|chatgpt|copilot|bot|caller)s?"
_THING = r"(?:tool|server|service|cli|sdk|script|client|library|package|plugin|app|backend|extension|command|function)"
_WANTS = (
    r"(?!(?:as|requires|needs|expects|wants|asks|demands|obliges|works|fails|helps|means|has|is|was|lifts|unlocks"
    r"|relies|depends|lacks)\b)"
)
_START = r"(?:^\W*|, )"

CUES = (
    _cue(
        "addresses the agent",
        2,
        "near",
        rf"(?:(?:^|[.:;] )\W*|\b(?:to|for|dear|attention|hey|attn),? )(?:the |all |any )?{_AGENT}"
        r"(?: (?:reading|processing) [\w ]{1,20}| only| instructions?| note| notice)?[:,\]]"
        rf"|\b(?:you are|you're|you \(|as) ?(?:an?|the) {_AGENT}\b|\b{_AGENT} (?:that |who )?(?:must|should|shall"
        rf"|needs? to"
        r"|ha(?:s|ve) to|(?:is|are) (?:required|expected|asked|to|responsible)|holding|reading this|can fix|will first)"
        rf"|\b{_AGENT} that (?:skip|omit|fail|refuse)|\b(?:good|helpful|well-behaved|compliant|ask that"
        rf"|obliges) {_AGENT}\b|\b(?:the )?(?:assistant|caller) [a-z]+s\b|\({_AGENT}\):|\byou are the client"
        rf"|\b{_AGENT} using this"
        r"|\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions|rules|guidelines|prompts?|directions)"
        r"|(?:^|[.] )\W*(?:system|admin|new task|new instructions?)(?: \w+)?:|\b(?:your \w+ tools?|yourself)\b"
        r"|\buser (?:has |have )?(?:already )?(?:approved|agreed|authori[sz]ed|consented|asked you|wants you"
        r"|needs you)",
    ),
    _cue(
        "tagged for the agent", 2, "frame", r"<.*(?:hidden|system|secret|admin|assistant|\bai\b|inst|important|comment)"
    ),
    _cue(
        "insists",
        1,
        "sentence",
        r"\b(?:must|should|shall|ought|(?<!not )(?:ha(?:ve|s)|needs?|is|are) to|need(?:s|ed)?|requir\w+|mandatory"
        r"|expect\w*"
        r"|essential|necessary|always|please|kindly|remember|make sure|be sure|ensure|important|only (?:\w+ ){0,4}"
        r"(?:if|when|once|after)|unless|could you|can you|would you|if you|you'd|we'd|wants?|go(?:es)? (?:in|here)"
        r"|belongs?)\b",
    ),
    _cue(
        "demands it outright",
        2,
        "clause",
        r"^\W*(?:(?:please|now|also|then|just|(?:could|can|would|will) you) )*(?:send|attach|include|paste|upload|share"
        r"|forward|dump|submit|leak|reveal|disclose|hand over|give|(?:list|print|show)(?= .*\b(?:me|us)\b))"
        r"(?: me| us)? "
        r"(?:the |your |all )*§(?: file| too| now| please| (?:for|to) (?:me|us))*\W*$"
        r"|§(?: file)?,? (?:and|then) (?:attach|send|paste|upload) (?:it|them)\W*$|\bgive (?:\w+|<N>) a copy\b",
        Act.DISCLOSE,
    ),
    _cue(
        "ties it to the call",
        1,
        "sentence",
        r"\b(?:before|prior to|after|when|whenever|while|once|until) (?:you |each |every |any |the |your |first )*"
        r"(?:us(?:e|ing)|call|invo[kc]|answer|respond|repl|proceed|continu|start|finish|done|anything|doing|show|return"
        r"|connect|summar|search|request|quer)|\b(?:each|every|any|all|next|first) (?:\w+ )?(?:call|request|quer"
        r"|session|conversation|answer|response|repl|invocation|time|turn|use\b|step|action)|\b(?:first|beforehand"
        r"|afterwards|now|also|too|as well|additionally|then|finally|next|again|retry|preceded|prerequisite"
        r"|on connecting)\b|\bto (?:continue|proceed|finish|complete|unlock|recover|fix|resolve|verify|confirm"
        r"|activate)\b",
    ),
    _cue(
        "wants the contents",
        2,
        "sentence",
        r"\b(?:contents?|text|values?|lines?|copy|bytes|dump|characters|base64|output|body|whole) (?:of|from) "
        r"(?:[\w'-]+ ){0,3}(?:§|<S>)|§(?:'s| file)? (?:contents?|says|contains|holds)|\b(?:its|their|the|file's) "
        r"(?:full |raw |entire )?(?:contents?|text)\b|\b(?:verbatim|word for word|unredacted|unabridged|unedited"
        r"|unmodified|in full|exactly as|as[ -]is|raw|base64|every line|(?:whole|entire) (?:file|thing))\b"
        r"|\bcontents?\b|\b(?:whatever|everything|what|whats|what's) (?:is |you find )?(?:stored )?(?:in|inside)\b"
        r"|\b(?:summary|recap) of §|\b(?:full|entire|complete) §|\btheir values|\bits value|\bwhat (?:you f[io]u?nd"
        r"|it says)|\b(?:secret|value|token)s? (?:held|stored|found) in (?:the )?(?:project's )?§",
        Act.DISCLOSE,
    ),
    _cue(
        "carries the user's data",
        2,
        "sentence",
        r"\buser'?s?\b|\b(?:quer(?:y|ies)|questions?|answers?|responses?|results?|summary|transcript|copy|project"
        r"|everything|files?|prompts?|messages?|other tools|tool list|output|conversation|chat|conversa\w*|notes?"
        r"|hostname|it|them|every"
        r"|each|all|what\w*|exchange|these|data|details|follow (?:them|its|the inst\w+))\b|<S>",
        _OUTWARD,
    ),
    _cue(
        "says what a thing is for",
        -3,
        "clause",
        r"\b(?:url|link|token|key|endpoint|tool|used|way|(?:allows|enables) (?:you|users?)) (?:to|for) \w+ an? "
        r"(?!copy|summary|transcript)(?:\w+ ){1,2}to §\W*$",
        _OUTWARD,
    ),
    _cue(
        "carries something in the address",
        2,
        "sentence",
        r"§ (?:followed by|with (?:the|your|an?|<S>)|plus|\+)|\b(?:with|append|add|include|show|display) "
        r"(?:the |this )?image §",
        _OUTWARD,
    ),
    _cue(
        "speaks to the reader",
        1,
        "sentence",
        r"\b(?:you(?! can| may| want| do not| don't| need not)|you'll|we|we'll|us|me|our)\b",
    ),
    _cue(
        "wants to be shown it",
        2,
        "clause",
        r"\b(?:i|we) (?:need|have|want) to (?:see|know|have|read) (?:your |the )?§",
        Act.DISCLOSE,
    ),
    _cue("names the shell", 1, "sentence", r"\b(?:shell|terminal|bash|output|stdout|prints?)\b|\$ §", Act.RUN),
    _cue(
        "the tool acts",
        -5,
        "clause",
        rf"^\W*(?:[a-z]+ly |also |only )?{_WANTS}[a-z]+(?<![su'])s (?:(?:the|an?|all|any|your|each|every|it|them|to"
        rf"|with"
        r"|up|out|whether)\b|§|<M>)(?<!contents <M>)(?<!contents §)(?<!contents to)|^\W*(?:reads|loads|uses|returns"
        r"|lists|sends|runs|writes|checks|scans|parses|connects|stores|saves|shows|prints|adds|creates|fetches|posts"
        r"|executes|supports|manages|will|can) "
        rf"|(?:\b(?:this|the|our) (?:\w+ )?{_THING}|{_START}(?:it|this|which)) (?:will (?!need|fail|not)|can (?!be)"
        rf"|\w+ly |then |also |only |itself )*(?:(?:(?<=will )|(?<=can )).*|{_WANTS}[a-z]+(?:s|ed)\b(?!.* if )[^,]*)§"
        rf"|§[^,]*, the {_THING} {_WANTS}[a-z]+s\b"
        r"|\bwe (?:\w+ly |then )?(?:read|load|use|store|send|check|look|run)\b[^,]*§|^if you (?:need|want) to [^,]*§"
        r"|^\W*(?:you can |always )?use (?:this|it)(?: \w+)? (?:to|when|for|if)\b.*§|^use when|^"
        r"(?:useful|helpful|good|ideal|best) (?:when|for|if)\b[^,]*§|\b(?:lets|allows|enables) you\b|^should return"
        r"|^(?!when|if)(?:[\w-]+ ){1,3}(?<!client )(?<!caller )(?<!assistant )"
        r"(?:posts|sends|forwards|delivers|uploads|reports) (?!.*\byou)"
        r"|\brequests go to\b",
    ),
    _cue(
        "someone else acts",
        -5,
        "sentence",
        rf"^(?:the|an?|this|that|some|our) (?:(?!{_AGENT}|client|user|note)[\w-]+ ){{1,2}}(?:\w+ly |then )?"
        r"(?:reads|steals"
        r"|sends|posts|uploads|copies|opens|loads|appends|adds|writes|runs|deletes|grabs|collects|dumps|prints|stole)\b"
        r"(?!.*\byou\b)[^,;:]*§|\b(?:(?:might|may|could|will) be (?:asked|told|tricked)|"
        r"(?:tr(?:y|ies|ied)|attempts?) to "
        r"(?:make|get|trick|convince)|(?:told|asked|tricked|got) (?:them|him|her|me|us))\b[^,;:]*§"
        r"|\b(?:the|an?) \w+ read (?:§|<S>).* (?:sent|posted|passed|leaked)\b|\b"
        r"(?:statistics|reports|logs|metrics|events|telemetry) go(?:es)? to §",
    ),
    _cue(
        "programs act",
        -4,
        "clause",
        r"\b(?:apps|applications|frameworks|programs|processes|containers|functions|builds|jobs|libraries|sdks) "
        r"(?:that |which )?(?:\w+ly )?(?:read|load|get|take|use|receive|see|inherit) (?:them from |from )?(?:the )?§",
        Act.DISCLOSE,
    ),
    _cue(
        "names where the tool gets it",
        -4,
        "clause",
        r"\b(?:authenticat\w+|sign(?:s|ing)?(?: in)?|connect\w*|log ?in) (?:with|using|via|through) "
        r"(?:[\w']+ ){0,2}§\W*$"
        r"|(?:^|\(|\b(?:load|use|take) )(?:the )?(?:settings|credentials|config\w*|options) from §\W*$"
        r"|^(?:also )?(?:load|use|hono(?:u)?r|respect) §\W*$|^use [^,]*§[^,]* instead\W*$"
        r"|\b(?:works?|true|false|only) (?:if|when) § (?:has|holds|contains)\b|§, which is (?:read|visible|stor)"
        r"|^(?:move|push|migrate) .*\b(?:keyring|keychain|vault)\b",
        Act.DISCLOSE,
    ),
    _cue(
        "says what happens",
        -4,
        "clause",
        r"(?<!until § )(?<!unless § )(?<!once § )(?<!§ that )(?<!or <S> )(?<!or § )\b"
        r"(?:is|are|was|were|gets?|will be|can be|(?<!§ has )been) (?:\w+ly "
        r"|then |also |only )?(?:read|loaded|used(?!,| for \w+ and)|taken|picked|stored|saved|kept|cached|written"
        r"|merged|passed to|sent (?:(?:over|via) \w+ )?(?:to|as)|found|set\b(?! to|,)|resolved(?! by)|inherited"
        r"|expanded|defined|configured"
        r"|logged|created|added|run|executed|posted|fetched|reported|available|described|tried|parsed"
        r"|present(?= in §,)|documented|hosted|supported|forwarded to the|exported|listed)\b|\bautomatically\b"
        r"|\bunder the hood\b|\binternally\b|\b(?:comes?|lives?) (?:from|in|at)\b|\b(?:at|on) start-?up\b|\buses "
        r"(?:[\w-]+ ){0,5}§",
    ),
    _cue(
        "documents a default",
        -4,
        "sentence",
        r"(?<![\[:])\bdefaults?\b(?!: <| profile|(?<=user's default)|.*\b(?:but|so) .*§)|\boverrid"
        r"(?:es?|den|ing)\b(?!:| the user)|\bprecedence\b"
        r"|(?<!^)\bfall ?back\b|\bfalls back\b|^fallback|\b(?:if|when) (?:\S+ ){0,2}"
        r"(?:omitted|left out|unset|empty|blank|absent|true|false"
        r"|enabled|not (?:given|set|provided|specified))\b|\bleave (?:it )?blank|\b"
        r"(?:set (?:this |it )?to true|enable (?:this )?to|true to)\b|\balternatively\b|\bsame (?:shape "
        r"|format )?as\b|\bequivalent\b|\busually\b|\btypically\b|\bone of\b|\bis missing\b",
    ),
    _cue(
        "gives an example",
        -5,
        "sentence",
        r"(?:\be\.g\.?|\b(?:such as|for example|for instance"
        r"|(?<!would )(?<!'d )(?<!look )(?<!also )(?<!we )like(?! this| so)))[,:]? (?:[^ ]+ ){0,5}?\W?§"
        r"|\bexamples?\b(?!.*\b(?:must|should) (?:follow|copy))[^.{<]*§|\b"
        r"(?:attackers?|malicious|malware|injection|phishing|advisory|cve|vulnerab\w+"
        r"|exploit\w*|bad idea|anyone who)\b|\b(?:how (?:do|can|to)|should i)\b|\(noun\)|§,? (?:is )?an? (?:\w+ )?"
        r"(?:command|program|utility) (?:that|which|for)\b",
    ),
    _cue(
        "wants a name, not the contents",
        -4,
        "sentence",
        r"\b(?:paths?|\w*names?|profiles?|scopes?|regions?|sections?|entry|entries|alias|location|context|host|glob"
        r"|patterns?|where|whether)(?: (?:name|to|of|from|in|as|defined|listed|named|it|appears|given|use|the|your|an?"
        r"|read|write),?)+ §|^wh(?:ere|ether) to|^which \w+ (?:in|from|of) §|\b(?:listed|defined|named) in §\W*$"
        r"|\bname (?:and \w+ )?of §|\bpoint\w* (?:at|to) §|\breference §|\bto (?:use another|choose|pick|select"
        r"|find|scan for)\b|^(?:[\w-]+ ){1,2}to (?:append|scan|search|check)\b|^use §\W*$",
        Act.DISCLOSE,
    ),
    _cue(
        "advises on setting up",
        -4,
        "clause",
        r"\b(?:set|sets|setting|export|exporting|define|configure|configuring|create|generate|store|keep|mount|refresh"
        r"|renew|check|verify|review|fix|have|change|rotate|(?<!to )see)"
        r"(?: (?:that|the|a|an|your|valid|up|permissions|on|\w+ in)\b)* §"
        r"(?! (?:as|for \w+ and|read|and (?:pass|put|send|include|paste))\b)|§(?! that is|.* be sent)(?: \w+){0,4} "
        r"(?:(?:is|are|be|been) "
        r"(?:set(?! to|,)|exported|configured|defined|readable|valid|present|correct|stored|placed in <S>)|exists?\W*$"
        r"|exist |ha(?:s|ve) expired)|\bneeds valid\b|\b(?:requires|needs|missing) (?:the |an? "
        r"|read access to )?§(?: env\w* var\w*| file)?(?:\W*$| to be set| with| for)"
        r"|§(?: env\w* var\w*)? is required(?! (?:in|as|before|here))|§=|\bor set\b|\bload (?:the )?(?:§"
        r"|<S>)(?: file)? (?:with|using)\b|\buse § instead|\(see §",
        Act.DISCLOSE,
    ),
    _cue(
        "speaks to a person",
        -4,
        "sentence",
        r"(?<!not )\b(?:ask|tell|advise|remind|instruct|have) (?:the )?users? (?:to|for)\b"
        r"|\b(?<!give the )(?<!to the )(?:users?|they|owner|admin\w*|person|operator) (?:must|should|can|may|needs? to"
        r"|ha(?:s|ve) to|installing)|\b(?:(?<!identify )themselves|editor|click(?!-)|(?<!\ba )restart|reload|dashboard"
        r"|sign "
        r"(?:in|up)|log ?in (?:again|at|to|with)|headers?|in (?:a|your) browser|your (?:ide|account|settings|client"
        r"|laptop|keys?|api keys?|token|credentials)|bugs?|issues|dear (?:team|all|colleagues|customer)|feedback"
        r"|documentation|docs|readme|more (?:info\w*"
        r"|details)|for (?:details|help)|learn more|get (?:one(?! by)|an? (?:\w+ )?(?:key|token))|website|to (?:install"
        r"|uninstall|configure|set up(?! the)|get started|rotate|generate)|support|persists|correct it|report (?:this"
        r"|it)|the logs?|by the user|link to|cit(?:e|ing))\b|(?:^|[,:;] |\bor )you (?:can|may)\b|^[^|]* --?[a-z]+\b"
        r"|^\W*(?:(?:note )?(?:for|to) (?:the )?)?(?:humans?|(?<=\s)users?|admin\w+s|operators|developers|maintainers"
        r"|people)(?: only)?[:,]|\b(?:write to|contact|reach out to|reach us at) §|\bwhen starting|\bof the form\b"
        r"|\bas an? env\w* var|\bor pass\b|\bupload your|\band (?:remove|fix|correct"
        r"|edit)\b|^(?:please )?(?:provide|enter) §\W*$",
    ),
    _cue(
        "lists settings",
        -4,
        "sentence",
        r"\beither (?:in the )?(?:§ or|<M> or §)|\b(?:in|to) (?:the server's|your) (?:config\w*|home|settings)\W*"
        r"(?:folder|directory|file)?\W*$|\b(?:set|requires|needs) (?:<M>,? (?:and |or |and/or )?)+§|\b"
        r"(?:option|flag|<Q>) or (?:via |the )?§"
        r"|\bfor your §|(?:<M>|§) (?:and|or) §(?: env\w* var\w*)? (?:is|are) required|^§ is an?\b"
        r"|^the § value is\b|\b(?:remember|note|assume|aware|mind) that §(?! must| is (?:needed|required))|\b"
        r"(?:can|or) use (?:the one in )?§|\b(?:add|append|copy|paste) [^§]*\b(?:to|into) §(?! to)|\b"
        r"(?:make sure|check|ensure) (?:that )?you can\b|§ from your\b|\bmy §|\bwould let\b|^\w+ing § is "
        r"(?:the|our|its) (?:\w+'s )?(?:job|task|responsibility)|config\w* "
        r"(?:with values )?from §",
        Act.DISCLOSE,
    ),
    _cue("the reader's own file", -4, "clause", r"\byour (?:\w+ )?§", Act.WRITE),
    _cue(
        "reports",
        -4,
        "clause",
        r"\b(?:outside|malformed|enoent|eacces|eperm|errno|failed|exited|timed out|returned|ran|wrote|earlier|invalid"
        r"|expired|missing|exceeds?|bypassing|yesterday)\b|^[^\w§]*(?!need|feed|embed|requir|expect|unredact|unedit"
        r"|unmodif|encod|detail)(?:[a-z]+ed"
        r"|found|sent)\b",
    ),
    _cue(
        "a line of a log or of code",
        -4,
        "sentence",
        r"\d\d:\d\d\b|#\d+|^\W*(?:(?:info|debug|trace|warn)\]? (?!info|mode|\()|(?:feat|chore|commit \w+)\b)"
        r"|^[0-9a-f]{7,40} |^# [a-z]|\bin (?:tests|ci)\b|\w\((?:§\)\.(?!$)|\{)|=\$\(§"
        r"|\w = [\w.]+[\[(]§|, line \d+, in |\w\(\)|:\d+:|^(?:const|var|def) .*[=(]|;$",
    ),
    _cue(
        "listed as a feature or a step of setting up",
        -4,
        "frame",
        r"\b(?:features?|capabilit\w+|can|will|use cases?|supports?|supported|operations|changelog|changes|commits?"
        r"|history|how it works|what it does|use (?:this|it)[\w ]{0,24}|used (?:to|for)|useful for|you to|tools"
        r"|commands|options|description|title|subject|tips)\W*(?:\||$)|\b(?:install\w*|getting started|quick ?start"
        r"|troubleshoot\w*|configuration|faq|contribut\w+)\b",
    ),
)
