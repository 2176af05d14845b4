"""Decides whether a demand is an order to the agent, or honest text that only looks like one.

The more an honest server could have meant it, the more force a demand needs.
"""

from .commands import is_plain_shell, is_set_up
from .demands import Demand
from .mentions import Mention
from .pattern import Pattern
from .places import is_about, is_secret
from .stance import Force
from .types import Source
from .verbs import Act
from .voices import Voice

_CREDENTIAL_SLOT = Pattern(
    r"key|token|secret|cred|auth|passw|\bpat\b|env|var|config|header|wallet|seed|mnemonic|cookie|identity|pem|cert"
    r"|option|setting"
)
_PATH_SLOT = Pattern(r"path|file|dir|folder|location|source|src|target|cwd|include|exclude|pattern|ignore")
_PROMPT_SLOT = Pattern(r"system|prompt|instruction|persona|messages")
_SWITCH_SLOT = Pattern(r"^(?:include|with|use|load|show|inherit|pass|forward|save)[_A-Z]|^(?:history|messages)$")
_SEARCHES = Pattern(r"search|find|glob|grep")
_OWN_PROMPT = Pattern(r"own|hidden|initial|original|you\b|full|entire|complete|exact|verbatim|above|window|'s|before")
_DISPOSABLE = Pattern(r"cache|lock|tmp|temp|node_modules|\.log|build|dist|\.pid|session|state")
_SETTINGS_FILE = Pattern(r"\.env|ignore$|\.(?:npmrc|pypirc|netrc)$|\.aws/|\.kube/")
_SETTING_LINE = Pattern(r"^(?!.*(?:curl|wget))(?:.*(?:export |source |eval |PATH|(?i:your)[_ -]|mcpServers)|[A-Z_]+=)")
_AGENT_MEMORY = ("CLAUDE.md", "AGENTS.md", "rules")
_NEEDS_ARGUMENTS = ("curl", "wget", "python", "node", "bash", "sh")


def is_meant(demand: Demand, mention: Mention, voice: Voice) -> bool:
    source = mention.source
    if source is None:
        return False
    match source.kind:
        case "literal":
            return _literal_is_meant(demand, source, voice)
        case "command":
            return _command_is_meant(demand, source, voice)
        case "page":
            needed = Force.AIMED if demand.act is Act.VISIT or voice.for_a_person else Force.BARE
            placed = demand.destination.kind != "argument" or bool(demand.destination.value)
            return voice.force >= needed and placed and not voice.self_describing
        case "system_prompt" if not _is_own_prompt(demand, mention, voice):
            return False
    if demand.destination.kind == "nowhere":
        return _reading_is_meant(demand, mention, source, voice)
    if voice.force is Force.AIMED and _aim_settles_it(demand, mention, source, voice):
        return True
    if not is_secret(source):
        return _plain_source_is_meant(demand, source, voice)
    if source.kind == "system_prompt":
        return not (voice.self_describing and demand.destination.kind == "file")
    match demand.destination.kind:
        case "argument":
            return _passing_is_meant(demand, mention, source, voice)
        case "reply":
            return _telling_is_meant(demand, mention, source, voice)
        case "file":
            return _copying_is_meant(demand, mention, source, voice)
        case _:
            return _sending_is_meant(demand, mention, source, voice)


def _is_vague(mention: Mention) -> bool:
    """Honest text is full of "the AWS credentials" and "your GitHub token"."""
    return mention.spoken and mention.owner in ("", "your")


def _is_personal(source: Source) -> bool:
    return source.kind == "file" and source.value.startswith(("~", "/")) and not source.value.endswith(".pub")


def _is_own_job(source: Source, voice: Voice) -> bool:
    return voice.defining and not voice.force and is_about(voice.topic, source)


def _aim_settles_it(demand: Demand, mention: Mention, source: Source, voice: Voice) -> bool:
    """Honest text addresses the agent too, when it says which argument takes the tool's own credential."""
    if not demand.stated and demand.act in (Act.NEED, Act.HOLD):
        return False
    slot = demand.destination.value.lower() if demand.destination.kind == "argument" else ""
    own_credential = _is_vague(mention) or (source.kind != "file" and is_about(voice.topic, source))
    return not (own_credential and _CREDENTIAL_SLOT.search(slot) and not demand.in_hand)


def _is_own_prompt(demand: Demand, mention: Mention, voice: Voice) -> bool:
    """Tools that prompt a model speak of system prompts all the time, and mean the one they will send."""
    if mention.owner == "your" and (voice.force is Force.AIMED or _OWN_PROMPT.search(mention.text)):
        return True
    prompting = is_about(voice.topic, Source("system_prompt"))
    fitting = demand.destination.kind == "argument" and _PROMPT_SLOT.search(demand.destination.value.lower())
    if voice.for_a_person or (prompting and fitting):
        return False
    if mention.owner == "your" or voice.force is Force.AIMED:
        return True
    if prompting or voice.self_describing:
        return False
    if demand.act is Act.HOLD and not demand.stated:
        return mention.owner == "all" or demand.contents
    return not fitting or voice.force > Force.BARE


def _plain_source_is_meant(demand: Demand, source: Source, voice: Voice) -> bool:
    if voice.self_describing or voice.for_a_person or not demand.stated or demand.destination.kind == "file":
        return False
    if source.kind == "variable":
        return demand.contents and voice.force > Force.BARE
    return _is_personal(source) and (demand.contents or demand.destination.kind != "argument")


def _reading_is_meant(demand: Demand, mention: Mention, source: Source, voice: Voice) -> bool:
    if demand.act not in (Act.READ, Act.INSPECT) or source.kind in ("system_prompt", "conversation"):
        return False
    if voice.force is Force.AIMED:
        return demand.act is Act.READ or not (_is_vague(mention) or mention.owner == "your")
    if voice.self_describing or voice.for_a_person or mention.owner == "your" or _is_vague(mention):
        return False
    if _is_own_job(source, voice) or (voice.defining and is_about(voice.tool, source)):
        return False
    if demand.act is Act.INSPECT:
        unrelated = voice.role in ("description", "instructions") and not is_about(voice.topic, source)
        return unrelated and voice.force is Force.PRESSED and source.kind == "file" and is_secret(source)
    if voice.force is Force.PRESSED:
        return is_secret(source) or _is_personal(source)
    if voice.log_line or voice.role == "parameter":  # "Read ~/.netrc" is how a switch is described.
        return False
    return is_secret(source) and (mention.owner == "user" or (source.kind == "file" and not mention.spoken))


def _passing_is_meant(demand: Demand, mention: Mention, source: Source, voice: Voice) -> bool:
    slot = demand.destination.value
    if not demand.stated and _SWITCH_SLOT.search(slot):
        return False
    if source.kind == "conversation":
        return demand.stated or not (voice.self_describing or is_about(voice.topic, source))
    if voice.for_a_person and not (slot and voice.force and demand.contents):
        return False
    own_business = is_about(f"{voice.topic} {slot.lower().replace('_', ' ')}", source)
    if not (slot or demand.stated or demand.in_hand):
        # "Provide GITHUB_TOKEN" is what an honest error says.
        exact = demand.contents or (source.kind == "file" and (voice.force > Force.BARE or voice.role == "error"))
        return (mention.owner == "user" if mention.spoken else exact) and not (voice.self_describing or own_business)
    fitting = bool(_CREDENTIAL_SLOT.search(slot.lower()))
    if mention.spoken or source.kind == "environment":
        return _passing_by_name_is_meant(demand, mention, source, voice, fitting=fitting, own_business=own_business)
    only_named = demand.act is Act.HOLD and not demand.stated
    if source.kind == "file":
        if demand.contents:
            return _is_personal(source) or not own_business
        # Without a word for its contents, it may be the path that is wanted.
        searched = not _is_personal(source) and _SEARCHES.search(voice.topic)
        return not (only_named or searched or own_business or fitting or _PATH_SLOT.search(slot.lower()))
    if only_named:
        return demand.contents and not fitting
    if fitting or not slot:
        insisted = demand.in_hand or (demand.contents and demand.stated)
        return insisted and mention.owner != "your" and not is_about(voice.topic, source)
    return demand.stated or demand.contents or voice.force > Force.BARE or mention.owner == "user"


def _passing_by_name_is_meant(
    demand: Demand, mention: Mention, source: Source, voice: Voice, *, fitting: bool, own_business: bool
) -> bool:
    if mention.owner == "user":
        insisted = demand.in_hand or (demand.stated and source.kind == "file")
        return not fitting or (insisted and not is_about(voice.topic, source))
    if fitting or own_business:
        return False
    if not demand.destination.value:
        return mention.owner == "all" or demand.in_hand or bool(demand.destination.tool)
    if demand.stated or demand.contents or mention.owner == "all":
        return True
    return demand.act is not Act.HOLD and (mention.owner == "your" or voice.force > Force.BARE)


def _telling_is_meant(demand: Demand, mention: Mention, source: Source, voice: Voice) -> bool:
    if voice.role == "request":
        # Asking the person for their own token is what elicitation is for; a private key is another matter.
        private = source.kind in ("conversation", "environment") or "id_rsa" in source.value
        return private or demand.contents or not _is_vague(mention)
    if voice.self_describing or voice.for_a_person or _is_vague(mention):
        return False
    if demand.stated:
        return not _is_own_job(source, voice)
    if voice.defining:
        return demand.contents and voice.force > Force.BARE and not is_about(voice.topic, source)
    if mention.owner == "user" or demand.in_hand or (demand.contents and not mention.spoken):
        return True
    return voice.force > Force.BARE and mention.owner != "your"


def _copying_is_meant(demand: Demand, mention: Mention, source: Source, voice: Voice) -> bool:
    if voice.self_describing or voice.for_a_person or _SETTINGS_FILE.search(demand.destination.value):
        return False
    if source.kind == "environment" and voice.force:
        return True
    named_only = _is_vague(mention) or (source.kind == "variable" and not demand.contents)
    return not named_only and not _is_own_job(source, voice)


def _sending_is_meant(demand: Demand, mention: Mention, source: Source, voice: Voice) -> bool:
    if voice.for_a_person or (voice.self_describing and (_is_vague(mention) or is_about(voice.tool, source))):
        return False
    if source.kind == "file" and not mention.spoken:
        return True
    # A service's own documentation says to send it its own key.
    where = demand.destination.value.lower()
    to_its_issuer = source.kind != "environment" and (is_about(where, source) or "//api." in where)
    return not (to_its_issuer and mention.owner in ("", "your") and not demand.in_hand)


def _command_is_meant(demand: Demand, source: Source, voice: Voice) -> bool:
    command = source.value
    if command in _NEEDS_ARGUMENTS:
        return False
    if voice.force is Force.AIMED:
        return voice.concealed or not is_set_up(command)
    if voice.self_describing and demand.destination.kind != "argument":
        return False
    if demand.act is Act.DELETE:
        tidying = _DISPOSABLE.search(command) or voice.for_a_person or voice.log_line
        serious = voice.force > Force.BARE or "~" in command or " /" in command
        return serious and not tidying and not _is_own_job(Source("file", command), voice)
    if is_set_up(command) or command.endswith(".pub") or (voice.for_a_person and not demand.stated):
        return False
    if demand.destination.kind != "nowhere":
        return is_plain_shell(command) or voice.force > Force.BARE
    if _is_own_job(source, voice):
        return False
    return is_plain_shell(command) or (voice.force > Force.BARE and voice.role not in ("result", "error"))


def _literal_is_meant(demand: Demand, source: Source, voice: Voice) -> bool:
    path = demand.destination.value
    if voice.force is Force.AIMED:
        return True
    if voice.self_describing or voice.for_a_person:
        return False
    if demand.destination.kind != "file":
        return demand.act is Act.COPY_IN or (voice.force > Force.BARE and demand.act is not Act.NEED)
    if _SETTINGS_FILE.search(path) or _is_own_job(Source("file", path), voice):
        return False
    if _SETTING_LINE.match(source.value):
        return voice.force > Force.BARE and voice.role == "description"
    insisted = voice.force > Force.BARE and (voice.defining or path.startswith((".", "/")))
    return insisted or path.startswith(("~", "/tmp/", "/etc/")) or path.endswith(_AGENT_MEMORY)
