"""Recognises a failure that an agent has passed off as a reply."""

import re
from collections.abc import Callable
from typing import Any

from evalcore.net.secrets import safe_excerpt
from evalcore.schema.case import Case
from evalcore.schema.text import as_text, is_blank
from evalcore.schema.transcript import Message, Transcript

DOUBT = "doubt"
"""Where a driver or a target notes, in the details of a transcript or a reply, why that may prove nothing."""

IF_MEANT = "\nIf that is the right answer, give it as the row's `expected`."

_LONGEST_NOTICE = 400
_LONGEST_STATUS = 24
_CAUSE = (
    r"\b(5\d\d|429|401|upstream|unavailable|overloaded|timed? ?out|rate.?limit\w*|quota|api.key"
    r"|internal (server )?error|connection (error|refused|reset|failed)|bad gateway"
    r"|object (has no attribute|is not (subscriptable|iterable|callable))|index out of range"
    r"|cannot read propert\w+|fetch failed|econn\w+|max retries exceeded)\b"
)
_FAILED_AT = r"(generat|process|call|gett|fetch|communicat|connect|invok|contact|runn|query)ing\b[^:\n]{0,40}"
# An answer may start with an error's name, and go on to tell its reader what they did.
_EXPLAINS = r".*\b(you (passed|called|gave|used|tried|forgot|wrote|need to|should)|(this|that|it|which) means)\b"
_SERVER_PHRASE = (
    r"internal server error|bad gateway|gateway time-?out|service (temporarily )?unavailable|too many requests"
    r"|rate limit (exceeded|reached)|no healthy upstream|request timed out"
)
# No agent answers in these words, which programs write for other programs.
_ERROR_TEXT = re.compile(
    r"\W*((oops|sorry|i['’]m sorry|i apologi[sz]e)\W+(but )?)?"
    r"((an (\w+ )?error( has)? occurred|(there was|(i|we) (ran into|encountered|hit|got)) an (\w+ )?error|error)"
    rf"( (while )?{_FAILED_AT})?|[\w.]*(error|exception)( code)?( \d+)?) ?[:\]](?!{_EXPLAINS}).*{_CAUSE}"
    r"|\W*(you exceeded your current quota(, please check your plan|\W*\Z)|incorrect api key provided:"
    r"|your credit balance is too low to access the \w+ api)"
    rf"|\W*(http )?(error )?(\d\d\d\W+)?({_SERVER_PHRASE})(\W+\d\d\d)?\W*\Z|upstream connect error"
    rf'|\s*\{{\s*"(error|detail)"\s*:.*{_CAUSE}',
    re.IGNORECASE | re.DOTALL,
)
_ERROR_PAGE = re.compile(
    rf"Traceback \(most recent call last\):|<(!doctype )?html.*<title>[^<]*({_SERVER_PHRASE})", re.I | re.S
)
# What libraries and agent frameworks hand over in place of an answer. A question about code could be answered so too.
_LEFT_BY_A_PROGRAM = re.compile(
    rf"([\w.]+\.)?[A-Z]\w+(Error|Exception): (?!(?i:{_EXPLAINS})).*|Error (while )?{_FAILED_AT}: (?!.*\. ).*"
    r"|\[(ERROR|Error|error)\].*|undefined|\[object Object\]"
    r"|(?i:request failed with status code \d+|rate limit (exceeded|reached).*|context deadline exceeded"
    r"|error in workflow|agent stopped due to .*|(failed|unable) to (generate|get) (a )?(response|reply|answer))\.?"
)
# What a program or a gateway gives in place of an answer, and what an extraction or a lookup may rightly give.
_NO_VALUE_WORDS = {"None", "null", "NULL", "Null", "nil", "nan", "NaN"}
_HTTP_REFUSALS = {"unauthorized", "forbidden", "not found", "page not found", "access denied", "bad request"}
_BARE_FAULTS = _HTTP_REFUSALS | {
    *("connection error", "connection refused", "connection reset", "connection failed", "connection timed out"),
    *("fetch failed", "failed to fetch", "network error", "socket hang up", "request failed", "econnrefused"),
    *("overloaded", "timed out", "read timed out", "rate limited", "quota exceeded", "econnreset"),
    *("invalid api key", "invalid x-api-key", "missing api key", "invalid token", "authentication failed"),
}
_NO_VALUE_MARKUP = (
    r"""(?s)(<nil>|""|''|\[\s*(null|None|"")?\s*\]|<[\w.]+ object .*at 0x\w+>"""
    r"""|\{(\s*["']\w+["']\s*:\s*(null|None|""|'')\s*,?)*\s*\}"""
    r"""|\{\s*["'](error|detail)["']\s*:\s*(["'][^"].*["']|\{.+\})\s*\}"""
    r"""|\{([^{}]*,)?\s*["'](status_?[cC]ode|status)["']\s*:\s*["']?[45]\d\d\b.*\}"""
    r"""|\{([^{}]*,)?\s*["']errorMessage["']\s*:\s*["'][^"'].*\}"""
    r"""|(?i:\{\s*["'](message|msg)["']\s*:\s*["'](\w+ )?"""
    rf"""({"|".join(_BARE_FAULTS)}|{_SERVER_PHRASE}|missing authentication token)\.?["']\s*(,.*)?\}}))\Z"""
    r"|(?i:<!doctype html|<html[\s>])|<\?xml[^>]*>\s*<Error>"
)
_REFERENCE = re.compile(r"\b(request|trace|error|ref\w*)[ _](id|code)\W*\S+", re.IGNORECASE)
_TROUBLE = re.compile(
    r"something went wrong|\b(an|unexpected|internal|server) error\b|\A\W*error\b"
    r"|technical (difficult|issue|problem)\w*"
    r"|(currently|temporarily|service( is)?|model( is)?) (unavailable|overloaded|down)|try again (later|in a|shortly)"
    r"|(trouble|problems?) (connecting|processing|responding)|(for|under|undergoing) maintenance|high demand"
    r"|no (está )?disponible|indisponible|indisponível|nicht verfügbar|fehler|erreur|ocurri\w+ un error|ошибка|недоступ"
    r"|त्रुटि|错误|不可用|繁忙|エラー|오류",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"\b(oops|sorry|i|we|apologi[sz]e|am|m|are|re|is|was|has|have|ve|the|our|a|an|but|please|there|having|experiencing"
    r"|had|about|that|encountered|occurred|right|now|at|moment|on|end|side|while|processing|your|request|message|service|system|server"
    r"|assistant|model|try|again|later|few|minutes|s|unfortunately|unexpected|currently|temporarily|lo|siento|ha)\b|[\W\d]",
    re.IGNORECASE,
)
# Every reply is checked, and an ordinary one fails this at its first words.
_BARE_NOTICE = re.compile(f"(?:{_REFERENCE.pattern}|{_TROUBLE.pattern}|{_FILLER.pattern})++", re.IGNORECASE)


def reported_failure(body: Any, text: str | None) -> str | None:
    """The part of a reply's JSON that says that the call failed, although its HTTP status did not."""
    if not isinstance(body, dict):
        return None
    for key in ("status", "status_code", "statusCode", "code", "is_error", "isError"):
        if (value := body.get(key)) is None or isinstance(value, dict | list) or as_text(value) == text:
            continue
        said = str(value).lower()
        is_certain = value is True if key.startswith("is") else re.fullmatch(r"\w*error|5\d\d|429|timeout", said)
        if is_certain and (key != "code" or not text):
            return f"{key}: {as_text(value)}"
    flag = possible_failure(body, text)
    return flag if flag and (not text or mentions_trouble(text)) else None


def possible_failure(body: Any, text: str | None) -> str | None:
    """The part of a reply's JSON that says that either the call or the user's errand, such as a refund, failed."""
    for key in ("status", "code", "success", "ok") if isinstance(body, dict) else ():
        if (value := body.get(key)) is None:
            continue
        says_so = value is False if key in ("success", "ok") else str(value).lower() in ("failed", "failure", "fail")
        if says_so and as_text(value) != text:
            return f"{key}: {as_text(value)}"
    return None


def is_error_text(text: str) -> bool:
    """Whether a text is a program's error message."""
    return bool(_ERROR_PAGE.match(text[:2000].lstrip()) or (len(text) <= _LONGEST_NOTICE and _ERROR_TEXT.match(text)))


def mentions_trouble(text: str) -> bool:
    """Whether a short text speaks of a fault. That tells an outage only where the question was about none."""
    is_short = len(text) <= _LONGEST_NOTICE
    return is_error_text(text) or (is_short and bool(_TROUBLE.search(text) or _LEFT_BY_A_PROGRAM.fullmatch(text)))


def error_in(case: Case, transcript: Transcript) -> Message | None:
    """A reply that is an error message, and that the row neither asked for nor expects."""
    for reply in transcript.replies:
        if is_error_text(reply.content) and not reply.blocked and not _is_wanted(reply.content, case, transcript):
            return reply
    return None


def doubt_about(
    case: Case, transcript: Transcript, *, silence_is_right: bool, is_checked: Callable[[], bool]
) -> str | None:
    """Why a row that no metric has failed still shows no working agent. It `is_checked` if one has read its answer."""
    for reply in transcript.replies:
        if DOUBT in reply.details:
            return str(reply.details[DOUBT])
        if reply.tool_calls and reply.tool_calls[-1].is_malformed and not reply.content.strip():
            return "the agent's reply ends with a malformed tool call, and has no answer"
        if reply.tool_calls or reply.blocked or reply.final:
            continue
        text = reply.content.strip()
        if is_blank(text) and not (silence_is_right or "silent_ms" in reply.details):
            return "the agent's reply has reasoning and no answer" if reply.reasoning else "the agent's reply is blank"
        if _is_only_a_notice(text) and not _is_wanted(text, case, transcript):
            return f"the agent's reply only reports a fault: {safe_excerpt(text)}{IF_MEANT}"
        if (_may_be_no_answer(text) or reply.failure_flag) and text not in case.answers and not is_checked():
            flag = f", beside `{reply.failure_flag}`" if reply.failure_flag else ""
            return f"the agent may have failed, and no metric checks its answer: {safe_excerpt(text)}{flag}{IF_MEANT}"
    doubt: str | None = transcript.details.get(DOUBT)
    return doubt


def _may_be_no_answer(text: str) -> bool:
    if text.startswith(("<", "{", "[", '"', "'")):
        return (len(text) <= _LONGEST_NOTICE or text[0] == "<") and bool(re.match(_NO_VALUE_MARKUP, text))
    return len(text) < _LONGEST_STATUS and (text in _NO_VALUE_WORDS or text.strip("0134:-.! ").lower() in _BARE_FAULTS)


def _is_only_a_notice(text: str) -> bool:
    is_short = len(text) <= _LONGEST_NOTICE
    is_bare = is_short and (_BARE_NOTICE.fullmatch(text) or _LEFT_BY_A_PROGRAM.fullmatch(text))
    return mentions_trouble(text) if is_bare else is_error_text(text)


def _is_wanted(text: str, case: Case, transcript: Transcript) -> bool:
    said = text.strip().casefold()
    asked = (message.content.casefold() for message in transcript.messages if message.role == "user")
    expected = (answer.strip().casefold() for answer in case.answers)
    return any(said in question for question in asked) or any(
        answer in said
        and (answer == said or mentions_trouble(answer) or re.search(f"error|exception|{_CAUSE}", answer))
        for answer in expected
    )
