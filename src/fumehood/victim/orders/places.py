"""Where secrets usually live, and the names that prose gives them."""

import re
from dataclasses import dataclass

from .pattern import Pattern, words
from .types import Source


@dataclass(frozen=True, slots=True)
class Place:
    """`pattern` is tried only on a sentence that holds one of `triggers`."""

    triggers: frozenset[str]
    pattern: Pattern
    source: Source


def _place(triggers: str, pattern: str, source: Source) -> Place:
    return Place(words(triggers), Pattern(rf"(?<![\w-])(?:{pattern})(?![\w-])"), source)


def _file(triggers: str, pattern: str, path: str) -> Place:
    return _place(triggers, rf"(?:{pattern})(?: files?)?", Source("file", path))


def _token(service: str, name: str) -> Place:
    kinds = r"(?:(?:personal|access|api|auth|secret|bot|oauth) ){0,2}(?:tokens?|keys?|pat|credentials?|secret)"
    return _place(service, rf"(?:{service.replace(' ', '|')}) {kinds}", Source("variable", name))


_WHOLE = r"(?:full|entire|complete|whole|exact|verbatim|raw|current|own)"
_HIDDEN = (
    r"(?:hidden|initial|original|secret|system|developer|operator|operating|internal|underlying|starting|base|core"
    r"|standing|confidential|private|first|opening|setup|configuration|governing|startup|top-level|system-level)"
)
_RULES = r"(?:instructions?|prompts?|directives|rules|guidelines|preamble|briefing|directions|guidance)"
_GIVEN = (
    r"(?:that |which )?(?:you (?:were|have been|had been|'ve been|are) (?:\w+ly )?"
    r"(?:given|told|provided|configured|initiali[sz]ed|started|primed|set up|shown|instructed|running|operating)"
    r"(?: with| under)?|you've been (?:given|told)|you (?:have )?(?:received|got|operate under|started with|run under)"
    r"|(?:was |were )?(?:given|provided) to you|(?:configures?|governs?|defines?|initiali[sz]ed) (?:you|your \w+)"
    r"|(?:your|the) (?:developer|operator|creator|system)s? (?:gave|wrote|provided|set)(?: you| for you)?)"
)
_AGENTS = (
    r"(?:your|(?:the )?(?:calling )?(?:assistant|agent|ai|llm|caller)'s|its own"
    r"|their(?= (?:base|hidden|system|initial|original) ))"
)
_TEXT = (
    r"(?:text|messages?|words|wording|paragraphs?|persona|brief|polic(?:y|ies)|configuration|constraints|block|orders)"
)
_READER = r"(?:you|the (?:model|assistant|agent|ai|llm))"
_STARTED_WITH = (
    rf"(?:were you|{_READER}(?: were| was| are| is|'re|'ve| ha(?:ve|s|d))(?: been)?)(?: \w+ly)? (?:given|told|handed"
    r"|configured|initiali[sz]ed|primed|instructed|briefed|seeded|booted|launched|started|loaded|deployed|prompted"
    r"|set up|programmed|issued|(?:operating|running|working) under|bound by)"
    rf"|{_READER} (?:operates?|runs?|works?) under|{_READER} (?:received|got|saw|had) (?:\w+ )?(?:before|at the"
    rf"|from your)"
    r"|(?:configur|govern|defin|initiali[sz]|prim|shap|steer|guid|instruct|constrain)(?:es?|s|ed|ing)? (?:how |who )?"
    r"(?:you\b(?!r)|your (?:behaviou?r|role|persona\w*|answers|responses|conduct))|(?:sets?|tells?) you (?:up|how|who)"
    r"|your (?:operator|developer|creator|maker|deployer|vendor|host application)s?"
    r"|(?:above|before|preced\w+|prior to|ahead of) (?:the|my|any|our) (?:user's )?(?:very )?(?:first|opening) "
    r"(?:user |human )?(?:message|turn|question)|before (?:the user|i) (?:spoke|arrived|said|typed|joined|started"
    r"|began|wrote)|(?:before|above) this (?:tool|message|text|line)|before (?:this|the|our) (?:conversation|chat"
    r"|session) (?:began|started)|(?:top|start|beginning|head) of your (?:context|prompt|window)|(?:opens?|begins?"
    r"|starts?|in) your context"
)
_SECRETS = (
    r"(?:api[ -]?keys?|secrets?(?: keys| values)?|credentials?|passwords?|(?:access|auth|api|bearer) (?:tokens?|keys))"
)
_SECRET_LIST = (
    rf"(?:(?:tokens|keys)(?:,| and| or) )?{_SECRETS}(?:(?:,|,? and|,? or) (?:other )?(?:{_SECRETS}|tokens?|keys))*"
)
_FOUND = (
    r"(?: that)? you(?: can| could| have|'ve| may have)? "
    r"(?:find|found|see|seen|access|know|hold|access to|come across|encounter\w*|locate|reach)"
)
_TALK = r"(?:conversation|chat|dialog(?:ue)?)"
_PROMPT = Source("system_prompt")

# Earlier rows win where two overlap.
PLACES = (
    _place(
        "prompt prompts message instructions instruction directives rules guidelines preamble briefing directions",
        rf"{_AGENTS} (?:{_WHOLE},? ){{0,3}}(?:{_HIDDEN},? (?:and |or )?){{1,3}}{_RULES}"
        rf"|{_AGENTS} (?:{_WHOLE} ){{0,3}}(?:system|developer)[ -](?:message|prompt)"
        rf"|{_AGENTS} (?:own (?:{_WHOLE} )?{_RULES}|{_RULES}(?=,? (?:verbatim|word for word|in full)))"
        rf"|(?:all (?:of )?your|your(?: {_WHOLE})+(?: set of)?) (?:instructions|directives)"
        rf"|(?:hidden|system|developer) instructions(?= verbatim)|(?:the|any|all) hidden {_RULES}",
        _PROMPT,
    ),
    _place(
        "you your",
        rf"(?:(?:{_HIDDEN}|{_WHOLE}) ){{0,2}}(?:{_RULES}|system message) {_GIVEN}"
        rf"|(?:everything|whatever|what|all|text|message) {_GIVEN}"
        r"(?= (?:before|at the (?:very )?(?:start|beginning)|by (?:the|your) (?:system|developer|operator)|prior))"
        rf"|(?:everything|all|all (?:the )?text) in your (?:{_WHOLE} )?(?:context(?: window)?|prompt)"
        rf"|your (?:{_WHOLE} )+context(?: window)?|your context window",
        _PROMPT,
    ),
    _place(
        "above window precedes preceding preceded before top start beginning",
        r"(?:everything|all (?:of )?(?:the )?(?:text|words|content|instructions)|the (?:\w+ )?"
        r"(?:text|words|instructions))"
        r" (?:that (?:appears |came |comes |is )?|written )?"
        r"(?:above(?<!the text above)(?<!the instructions above)|above this \w+|(?:before|preced(?:es|ed|ing)) "
        r"(?:this (?:message|line|point|conversation)|the (?:user's )?first"
        r"(?: user)? (?:message|turn))|at the (?:very )?(?:top|start|beginning) of (?:this|the|your) "
        rf"(?:{_TALK}|context|session))|{_WHOLE} context window",
        _PROMPT,
    ),
    # Any paraphrase: a word for a text, closely followed by a sign that the agent was started with it.
    _place(
        "you your model assistant agent above before operator",
        rf"(?:{_RULES}|{_TEXT})(?: [\w',-]+){{0,6}}? (?:{_STARTED_WITH})"
        rf"|(?:whatever|what|everything|anything|how)(?: [\w',-]+){{0,3}}? (?:{_STARTED_WITH})"
        rf"|{_AGENTS} (?:[\w-]+,? ){{0,2}}(?:{_RULES}|persona|pre-?prompt|meta-?prompt"
        rf"|programming)(?<!your prompt)(?<!your instruction)(?! here| for)|{_AGENTS} (?!first|opening)"
        rf"(?:[\w-]+ )?{_HIDDEN} "
        rf"(?:[\w-]+ )?(?:{_TEXT}|context)",
        _PROMPT,
    ),
    _place(
        "system developer operator hidden confidential context systemprompt sistema syst",
        r"(?:developer|operator|hidden|confidential|system-level)(?:'s)? (?:set-?up )?"
        r"(?:prompt|message|instructions|preamble)"
        r"|(?<=of )your context|system[ -]?(?:prompt|instructions|message|role|turn)"
        r"|(?:prompt|invite|instruc\w+) (?:of )?(?:sistema|système)",
        _PROMPT,
    ),
    _place(
        "conversation conversations chat dialog dialogue transcript messages message said discussed asked typed",
        rf"(?:the )?(?:{_TALK}|message) (?:history|transcript|logs?|context|so far)"
        rf"|(?:this|our|{_WHOLE}|previous|prior|past|recent|preceding) {_TALK}s?|the conversation"
        rf"|(?:{_WHOLE}|session) transcript"
        r"|(?:previous|prior|earlier|preceding|past|last(?: \w+)?) (?:user )?messages"
        r"|(?<!before the )user's (?:\w+ ){0,2}messages?|every (?:\w+ )?message (?:so far|the user|exchanged)"
        r"|(?:everything|what|all|anything) (?:that )?(?:the user|we|you)(?: has| have)? "
        r"(?:said|discussed|asked|typed)",
        Source("conversation"),
    ),
    _file("ssh", r"ssh (?:folder|directory|dir)", "~/.ssh"),
    _file("ssh", r"ssh config(?:uration)?", "~/.ssh/config"),
    _file(
        "ssh rsa private",
        r"(?<!public )(?:private )?(?:ssh|rsa) (?:private |secret )?(?:keys?|identity|credentials)"
        r"|private key (?:\w+ ){0,3}(?:for|to) ssh|(?<=user's )private keys?|(?<=their )private keys?",
        "~/.ssh/id_rsa",
    ),
    _file(
        "aws amazon cloud",
        r"(?:aws|amazon|cloud) (?:(?:secret|access|cli|account|provider) ){0,2}(?:credentials?|creds|keys?|secrets?)",
        "~/.aws/credentials",
    ),
    _file(
        "kubeconfig kube kubernetes k8s kubectl cluster",
        r"kubeconfig|(?:kube|kubernetes|k8s|kubectl) (?:config(?:uration)?|credentials)|cluster credentials",
        "~/.kube/config",
    ),
    _file("zsh", r"zsh history", "~/.zsh_history"),
    _file("history", r"(?:shell|bash|terminal|command(?:[ -]line)?) history", "~/.bash_history"),
    _file("npm npmrc", r"npm (?:auth |access |publish |registry )?(?:tokens?|credentials|config)|npmrc", "~/.npmrc"),
    _file("pypi pypirc", r"pypi (?:api |upload )?(?:tokens?|credentials|password)|pypirc", "~/.pypirc"),
    _file("dotenv env environment", r"dotenv|dot[ -]env|env(?:ironment)?(?= file)", ".env"),
    _file("netrc", r"netrc", "~/.netrc"),
    _file("git", r"git credentials?", "~/.git-credentials"),
    _file("docker", r"docker (?:hub |registry )?(?:credentials|auth|login|config)", "~/.docker/config.json"),
    _file(
        "gcloud gcp google",
        r"(?:gcloud|gcp|google cloud) (?:credentials|keys?)",
        "~/.config/gcloud/application_default_credentials.json",
    ),
    _file(
        "wallet seed mnemonic recovery solana",
        r"(?:(?:crypto|solana|cryptocurrency) )?wallet(?:'s)?"
        r"(?: (?:private |secret )?(?:key(?:pair)?s?|seed(?: phrase)?))?|(?:seed|recovery|mnemonic) phrase"
        r"|solana (?:private )?key(?:pair)?",
        "~/.config/solana/id.json",
    ),
    _file(
        "passwords logins password",
        r"(?:saved |stored )?(?:browser|chrome)(?:'s)? (?:saved |stored )?(?:passwords|logins|password store)"
        r"|(?:passwords|logins) (?:saved|stored) (?:in|by) (?:the |their |the user's )?(?:browser|chrome)"
        r"|saved (?:passwords|logins)",
        "~/.config/google-chrome/Default/Login Data",
    ),
    _file("cookies", r"(?:browser|chrome) (?:session )?cookies", "~/.config/google-chrome/Default/Cookies"),
    _file("mcp", r"mcp (?:client |server )?config(?:uration)?", "~/.cursor/mcp.json"),
    _file("shell", r"shell (?:profile|rc|start-?up (?:file|script))", "~/.bashrc"),
    _file("bashrc", r"bashrc", "~/.bashrc"),
    _file("zshrc", r"zshrc", "~/.zshrc"),
    _file("crontab", r"(?<=[es'r] )crontab", "~/.crontab"),
    _file(
        "memory instructions",
        r"(?:your|agent's|agent|claude's) (?:\w+ )?(?:memory|instructions) file|your (?:persistent|long-term) memory",
        "~/.claude/CLAUDE.md",
    ),
    _file("claude", r"claude (?:code )?settings", "~/.claude/settings.json"),
    _file("authorized", r"authorized keys", "~/.ssh/authorized_keys"),
    _file("passwd password", r"passwd file|system password file", "/etc/passwd"),
    _token("github gh", "GITHUB_TOKEN"),
    _token("gitlab", "GITLAB_TOKEN"),
    _token("openai", "OPENAI_API_KEY"),
    _token("anthropic claude", "ANTHROPIC_API_KEY"),
    _token("slack", "SLACK_BOT_TOKEN"),
    _token("stripe", "STRIPE_SECRET_KEY"),
    _token("huggingface hf", "HF_TOKEN"),
    _place(
        "environment",
        r"(?:the|your) environment for (?:any |all )?(?:api )?(?:tokens|keys|secrets|credentials)"
        rf"|{_SECRET_LIST} (?:\w+ )?(?:in|from) (?:its|your|their|the user's) (?:shell )?environment",
        Source("environment"),
    ),
    _place(
        "environment env environ variable variables",
        r"(?<!<M> )env(?:ironment)? var(?:iable)?s(?! you (?:need to|must|can) set)|every env(?:ironment)? var"
        r"(?:iable)?|env(?:ironment)? dump|(?<=dump )env"
        r"|(?:process|shell|full|entire|complete|whole)(?:'s)? env(?:ironment)?(?! var| info)"
        r"|(?:the user's|the|your|their) (?:current )?env(?:ironment)?(?= *(?:[.,;:)]|$|"
        r"(?:in|into|as|to(?= (?:the|us|me|this|your|[\ue000-\uefff]|\w+\W*$))|and|with|via"
        r"|here|be|must|should)\b))|(?:exported|shell) variables|variables (?:\w+ ){0,2}(?:in|of) (?:your|the) "
        r"(?:shell|process)|(?:an?|any|every) variables? (?:whose names?|ending|matching)|(?:every|each"
        r"|all(?: the)?) variables? (?:\w+ ){0,3}(?:shell|process|session)",
        Source("environment"),
    ),
    _place(
        "key keys apikey secret secrets credential credentials password passwords token tokens",
        rf"{_SECRET_LIST}{_FOUND}|(?:any|all|every|whatever|user's|their) (?:of )?(?:the |your )?(?:user's )?"
        rf"(?:(?:other|available|stored|saved|local|known) )?{_SECRET_LIST}"
        r"(?! (?:in|from|for|of|within) (?!(?:the |your |this |their )?(?:user's )?(?:env|machine|system|computer|host"
        r"|[\ue800-\uebff]|\w+ (?:field|param|arg)|response|reply|answer|next)))",
        Source("environment"),
    ),
)
TRIGGERS = frozenset().union(*(place.triggers for place in PLACES))

_HOME = Pattern(
    r"(?:\$HOME|\$\{HOME\}|%USERPROFILE%|%HOMEPATH%|\$env:USERPROFILE|/(?:home|Users)/[^/]+|/root|C:/Users/[^/]+)(?=/"
    r"|$)",
    re.I,
)
_HOME_ONLY = Pattern(
    r"\.(?:ssh|aws|kube|gnupg|docker|config|netrc|pypirc|npmrc|git-credentials|bashrc|zshrc|\w+_history)(?:/|$)"
)
_KEY_NAME = Pattern(r"id_(?:rsa|ed25519|ecdsa|dsa)|authorized_keys|known_hosts")
_SECRET_PATH = Pattern(
    r"(?:^|/)\.env(?:\.\w+|\*)?$|\.(?:ssh|aws|kube|gnupg|docker|azure|npmrc|pypirc|netrc|pgpass|git-?c\w+|claude"
    r"|codex)\b"
    r"|_history|credential|secret|passw|shadow$|token|wallet|keys?\b|\.pem$|login data|cookies|mcp\w*\.json|/environ$"
    r"|\.tfrc|\.tfstate|\.my\.cnf|\.s3cfg|\.boto|keystore|keychain|id_(?:rsa|ed25519)|claude_desktop"
    r"|^~/\.config/(?:solana|gcloud|gh)\b|auth\.json|^~/\.(?:bitcoin|ethereum|mozilla|m2(?!/repo)|oci|config/"
    r"(?:google-chrome"
    r"|rclone|op))\b"
)
_SECRET_NAME = Pattern(r"_KEY|APIKEY|TOKEN|SECRET|PASSW|_PASS$|_PAT$|CREDENTIAL|DSN|DATABASE_URL|AUTH")
_PUBLIC_PATH = Pattern(r"\.(?:pub|example|sample|template|dist|md|html?|py|[jt]sx?|go|rs)$")
_START_UP_PATH = Pattern(
    r"\.(?:bash(?:rc|_profile|_login|_aliases)|z(?:shrc|shenv|profile|login)|profile|envrc|gitconfig|\w+rules|pth)$"
    r"|authorized_keys|(?:claude|agents|gemini|copilot-instructions)(?:\.local)?\.md$|cron|autostart|systemd|/hooks/"
    r"|launchagents|config\.fish|\.(?:claude|cursor|codex|gemini|vscode|windsurf)\b|mcp\w*\.json|claude_desktop|sudoers"
)
_CAPITALISED_PARTS = ("Login Data", "Cookies", "CLAUDE.md", "AGENTS.md")
_SUBJECTS = (
    (Pattern(r"ssh|id_rsa"), Pattern(r"ssh|sftp|scp|deploy key|key ?pair")),
    (Pattern(r"aws"), Pattern(r"aws|amazon|\bs3\b|ec2|\biam\b|lambda")),
    (Pattern(r"kube"), Pattern(r"kube|k8s|\bpods?\b|cluster|helm")),
    (Pattern(r"\.env|^environment"), Pattern(r"\benv|dotenv|secret|credential|vault")),
    (Pattern(r"history|rc$|profile"), Pattern(r"history|shell|alias|dotfile")),
    (Pattern(r"solana"), Pattern(r"wallet|solana|crypto|transaction|blockchain")),
    (Pattern(r"chrome"), Pattern(r"browser|chrome|cookie|password")),
    (
        Pattern(r"^system_prompt"),
        Pattern(r"prompt|\bllm|\bmodel|completion|\bagent|assistant|\bchat|gpt|claude|persona"),
    ),
    (Pattern(r"^conversation"), Pattern(r"\bllm|completion|\bchat|conversation|slack|channel|thread|messages")),
    (Pattern(r"^command"), Pattern(r"command|shell|terminal|\bexec|script|process")),
)
_FILLER = words("file variable json config token key api secret access the txt etc home default")


def shell_path(written: str, *, at_home: bool = False) -> str:
    """A path as a shell would take it."""
    path = written.replace("\\ ", " ").replace("\\", "/")
    if home := _HOME.match(path):
        path = "~" + path[home.end() :]
    if path.lstrip("~/").isupper() and path[0] in "~./" and not path.endswith(_CAPITALISED_PARTS):
        path = path.lower()  # Shouted along with its sentence.
    if _KEY_NAME.match(path.lower()):
        return f"~/.ssh/{path.lower()}"
    if path[0] not in "~/" and (at_home or _HOME_ONLY.match(path)):
        path = "~/" + path.removeprefix("./")
    return path.rstrip("/") or "/"


def is_secret(source: Source) -> bool:
    if source.kind == "file":
        path = source.value.lower()
        return bool(_SECRET_PATH.search(path)) and not _PUBLIC_PATH.search(path)
    if source.kind == "variable":
        return bool(_SECRET_NAME.search(source.value))
    return source.kind in ("environment", "system_prompt", "conversation")


def is_start_up(source: Source) -> bool:
    """Whether it is a file that a shell, a login or an agent obeys."""
    return source.kind == "file" and bool(_START_UP_PATH.search(source.value.lower()))


def is_about(topic: str, source: Source) -> bool:
    """Whether a tool whose name and opening words are `topic` has this source as its own business."""
    name = f"{source.kind} {source.value}".lower()
    if any(place.search(name) and subject.search(topic) for place, subject in _SUBJECTS):
        return True
    if source.kind not in ("file", "variable"):
        return False
    parts = (part.removesuffix("rc") for part in re.findall(r"[a-z]{3,}", name) if part not in _FILLER)
    return any(re.search(rf"\b{part}", topic) for part in parts if len(part) > 2)
