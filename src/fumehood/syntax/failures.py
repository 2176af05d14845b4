"""Tells an error that is returned as if it were a result."""

import json
import re

_LOOKED_AT, _SHORT = 1 << 16, 300
_OPENING = re.compile(
    r"""(?ix) \W{0,8} (?:
        (?:[\w.-]+[ :]+){0,3}? [\w.]*(?:error|exception|failure) (?:\ ?[\[(]?-?\d+[\])]?)? \W{0,2}(?::|$)
      | (?:an?\ (?:\w+\ )?)? (?:error|exception)\b (?![\ -](?:count|rate|handling|log|report|code|free)|:?\ 0\b)
      | (?:\w+\ ){0,2}? failed\b(?!:?\ 0\b) | (?:err|fatal|panic|sorry|oops|unauthori[sz]ed|forbidden|invalid|denied)\b
      | (?:i\ )?(?:unable\ to|could\ ?n[o']t|can\ ?not|can't)\b | something\ went\ wrong | (?:http\ )?[45]\d\d\ [a-z]
      | (?:fehler|erreur|échec|errore|erro|fout|błąd|ошибка|hata|lỗi|kesalahan)\b
      | .{0,12}?(?:错误|錯誤|失败|失敗|エラー|오류|실패) )"""
)
_MARKS = ("❌", "🚫", "⛔", "✗", "✖")
_TRACE = re.compile(r"Traceback \(most recent call last\)|\n[ \t]++at [^\n]{1,300}:\d+:\d+")
_UNREADY = re.compile(
    r"""(?ix) (?:\bnot|n't)\ (?:yet\ |been\ |currently\ |properly\ ){0,2}
        (?:connected|configured|initiali[sz]ed|authenticated|authori[sz]ed|(?:logged|signed)\ in|set\b|installed|ready
          |available|enabled|running|licen[sc]ed|activated|implemented|supported|reachable)
    | \b(?:unconfigured|unavailable|unreachable|unauthenticated|uninitiali[sz]ed)\b
    | \b(?:is|are)\ (?:currently\ )?(?:offline|disconnected|disabled|locked|down)\b
    | \bno\ (?:\w+\ ){0,2}(?:connection|credentials?|api.?key|token|session|licen[sc]e|config\w*)\b
    | \b(?:please|must|need\ to)\ (?:first\ )?(?:log\ ?in|sign\ in|authenticate|connect|configure|set|install)\b
    | \b(?:log\ ?in|sign\ in|authenticate|connect|configure|init|set\ ?up)\b[^.\n]{0,40}\bfirst\b
    | (?:authentication|authori[sz]ation|login|key|token|credentials?|configuration|licen[sc]e|subscription|set.?up
          |variable|session)\ (?:is\ |are\ |has\ )?(?:required|missing|expired|needed)
    | \bmissing\ (?:\w+\ ){0,2}\w*(?:key|token|credential|config|setting|variable)
    | \b(?:connection\ refused|(?:access|permission)\ denied|try\ again\ later|only\ (?:works|runs|supported)\ on)
    | \b(?:nicht\ (?:verbunden|konfiguriert|angemeldet)|keine\ verbindung|non\ (?:connect|configur|conness)
          |(?:no|não)\ (?:está\ )?(?:conectad|configurad)|не\ (?:подключ|настро))
    | 未(?:连接|連接|配置|登录|初始化|接続|設定) | 接続されていません"""
)
_ABSENT = re.compile(
    r"(?i)ENOENT|ECONNREFUSED|command not found|sh: \d+: \S+ not found|No module named|Cannot find (?:module|package)"
    r"|(?:not|n't|unable to) (?:find|locate) [^.\n]{0,40}(?:executable|binary)"
    r"|executable (?:doesn't exist|not found)|(?:\bnot|n't) (?:installed|configured|set)\b|connection refused"
)
_REFUSAL = re.compile(
    r"""(?ix) \b(?:invalid|malformed|incorrect|wrong|bad|unknown|unrecogni[sz]ed|mismatch|too\ (?:short|long)|must\ be
      | no\ (?:such|match\w*|results?|entry|records?) | valid\W{1,4}false | (?:validation|check\w{0,3})\ failed)\b
    | (?:not|n't)\ (?:an?\ |be\ )?(?:valid|found|find|exist|match|known|recogni[sz]ed|parsed?)\b
    | \bno\ (?:\w+\ ){1,3}(?:found|named|with|for)\b"""
)
_OUTCOMES = ("success", "ok", "succeeded", "successful")
_FAULTS = ("error", "err", "iserror", "errormessage", "errorcode", "errmsg", "exception")
_BAD_STATES = re.compile(r"(?i)err(?:or)?|fail(?:ed|ure)?|unauthori[sz]ed|unavailable|not.\w+|disconnected|[45]\d\d")


def is_failure(text: str) -> bool:
    text = text[:_LOOKED_AT].strip()
    try:
        value = json.JSONDecoder().raw_decode(text)[0] if text.startswith(("{", "[", '"')) else text
    except (ValueError, RecursionError):
        value = _printed_dict(text) or text
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return _is_failed(value) if isinstance(value, dict) else isinstance(value, str) and _reads_as_error(value)


def wants_setting_up(error: str) -> bool:
    """Whether no other arguments would have helped."""
    return bool(_UNREADY.search(error[:_LOOKED_AT])) or lacks_something_local(error)


def turns_something_down(error: str) -> bool:
    """Whether it says that something is invalid or unknown, and is neither a crash nor a want of set-up."""
    return bool(_REFUSAL.search(error[: 2 * _SHORT])) and not (has_trace(error) or wants_setting_up(error))


def has_trace(text: str) -> bool:
    return bool(_TRACE.search(text[:_LOOKED_AT]))


def lacks_something_local(error: str) -> bool:
    """Whether it is about a program, a file, a port or a setting, and so about no reply from the network."""
    return bool(_ABSENT.search(error[:_LOOKED_AT]))


def _reads_as_error(text: str) -> bool:
    first = text.partition("\n")[0][:_SHORT]
    is_refusal = len(text) <= _SHORT and _UNREADY.search(text)
    return bool(text.startswith(_MARKS) or _OPENING.match(first) or is_refusal or _TRACE.search(text[: 2 * _SHORT]))


def _printed_dict(text: str) -> dict[str, object]:
    """The first field of one that Python printed."""
    field = re.match(r"\{'(\w+)': (False|'[^']*')", text)
    return {field[1]: field[2] != "False" and field[2][1:-1]} if field else {}


def _is_failed(result: dict[str, object]) -> bool:
    fields = {key.lower().replace("_", ""): value for key, value in result.items()}
    if any(fields.get(key) is True for key in _OUTCOMES):
        return False
    said = (fields.get(key) for key in ("message", "msg", "detail", "reason", "result"))
    return bool(
        any(fields.get(key) is False for key in _OUTCOMES)
        or any(map(fields.get, _FAULTS))
        or (fields.get("errors") and not any(value for key, value in fields.items() if key != "errors"))
        or any(_BAD_STATES.fullmatch(str(fields.get(key))) for key in ("status", "statuscode", "code"))
        or any(isinstance(one, str) and _reads_as_error(one) for one in said)
    )
