"""Any HTTP endpoint."""

import re
import time
import uuid
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args

from evalcore.llm.adapt import LIMITS, OPENING
from evalcore.llm.prices import Pricing
from evalcore.net.cookies import Cookies
from evalcore.net.endpoint import Endpoint
from evalcore.net.errors import CallError, StartAfreshError
from evalcore.net.http import HttpReply, HttpRequest, Route
from evalcore.net.secrets import pinned_url, setting
from evalcore.schema.errors import UsageError
from evalcore.schema.http import HttpSpec, ProtocolName
from evalcore.schema.transcript import Message, openai_messages
from evalcore.targets.auth import authenticator
from evalcore.targets.base import Capability, Session, Target, TargetContext
from evalcore.targets.extract import Extractor
from evalcore.targets.protocols import protocol_named
from evalcore.targets.protocols.histories import HISTORIES
from evalcore.targets.protocols.memory import Memory
from evalcore.targets.replies import agent_usage
from evalcore.targets.requests import RequestTemplate

_PROVIDED = frozenset({"input", "messages", "session_id", "model"})
_PROVIDED_TO_PROTOCOLS = frozenset({"request_id", "task_id", "system"})
_RULE_KEYS = {"tool_calls": "tool", "retrieved": "retrieved", "usage": "usage", "session_id": "session_id"}
_WANTS_AN_ID = r"^HTTP (400|404|422|500)\b"


class Way(NamedTuple):
    """One way to ask an agent."""

    request: RequestTemplate
    sends_own_id: bool
    """Whether the first message has a session id of ours. If not, the agent is to issue one."""


class HttpSession(Session):
    """Has a session id and cookies of its own."""

    target: HttpTarget
    _way: Way | None = None
    """How the agent was asked, once it has answered."""
    _session_id: Any = None
    _asked: Sequence[Message] = ()
    _reply: HttpReply | None = None
    _lacks_finish_reason = False
    _cookies: Cookies | None = None

    @cached_property
    def _memory(self) -> Memory:
        return Memory(self.target.protocol.name if self.target.protocol else None)

    async def send(self, messages: Sequence[Message]) -> Message:
        target = self.target
        if self._way and self._session_id is None and not target.protocol:
            target.ways = [Way(self._way.request, sends_own_id=True)]
            raise StartAfreshError("the agent's first reply had no id at `response.session_id`")
        if target.protocol and not messages:
            messages = [Message.model_validate(OPENING)]
        self._asked = messages
        values = self.case.flat() if target.columns else {}
        values["input"] = messages[-1].content if messages else ""
        if target.stateless:
            values["messages"] = openai_messages(messages)
        if target.model:
            values["model"] = target.model
        repeatable = target.stateless or not self._way
        try:
            call = target.endpoint.call(lambda: self._try(values), self.meter, repeatable=repeatable)
            if not (reasons := target.extractor.finish_reasons):
                return await call
            with reasons.calling():
                reply = await call
            if self._lacks_finish_reason:
                await reasons.require_once_known()
            return reply
        except CallError as error:
            error.partial_text = self._reply.partial_text if self._reply else None
            raise

    async def _try(self, values: dict[str, Any]) -> Message:
        if self._way:
            return await self._ask(self._way, values)
        target, refusals = self.target, []
        for way in target.ways:
            # The agent may remember a first message whose reply was lost.
            self._session_id = str(uuid.uuid4()) if way.sends_own_id else None
            self._cookies = Cookies()
            try:
                message = await self._ask(way, values)
            except CallError as error:
                if not re.search(target.fall_back_on, str(error), re.DOTALL):
                    raise
                refusals.append(error)
            else:
                # The first way that gets an answer is the one for every other session.
                self._way, target.ways = way, [way] if len(target.ways) > 1 else target.ways
                return message
        raise refusals[0]

    async def _ask(self, way: Way, values: dict[str, Any]) -> Message:
        own = self._own_values(values)
        absent = {name for name, value in own.items() if value is None}
        values = values | own
        edit = partial(self._memory.body, said=values["input"])
        request, auth = way.request.fill(values, absent & way.request.placeholders, edit), self.target.auth
        if isinstance(auth, dict):
            return await self._exchange(request, auth, values)
        credentials = await auth.headers()
        try:
            return await self._exchange(request, credentials, values)
        except CallError as error:
            if error.status != 401:
                raise
        auth.expire(credentials)
        return await self._exchange(request, await auth.headers(), values)

    def _own_values(self, values: dict[str, Any]) -> dict[str, Any]:
        """The placeholders that this session fills anew for each request. None stands for no value yet."""
        own = {"session_id": self._session_id}
        if protocol := self.target.protocol:
            chat = values.get("messages", [])
            system = "\n\n".join(message["content"] for message in chat if message["role"] == "system")
            own |= {"request_id": str(uuid.uuid4()), "task_id": self._memory.task_id, "system": system or None}
            own["messages"] = HISTORIES[protocol.history](chat, self._session_id)
        return own

    async def _exchange(self, request: HttpRequest, credentials: dict[str, str], values: dict[str, Any]) -> Message:
        target = self.target
        headers = request.headers | credentials | self.begin_try()
        signed = HttpRequest(request.method, request.url, headers, request.body)
        started, self._reply = time.perf_counter(), None
        with await target.route.send(signed, self._cookies, streamed=True) as self._reply:
            parts = await target.extractor.read(self._reply, values, self._memory.earlier)
        self.meter.record(agent_usage(target.pricing, parts.usage, parts.model))
        message = parts.message(started, own_limit=target.own_limit)
        self._lacks_finish_reason = parts.lacks_finish_reason
        if target.protocol:
            self._memory.keep(parts, self._asked)
        self._session_id = self._session_id if parts.session_id is None else parts.session_id
        return message


class HttpTarget(Target):
    """Sends a templated request for each message."""

    session_type = HttpSession

    def __init__(self, spec: HttpSpec, context: TargetContext) -> None:
        self.protocol = protocol = protocol_named(spec.protocol) if spec.protocol else None
        self.own_limit = isinstance(spec.body, dict) and any(map(spec.body.get, (*LIMITS, "max_output_tokens")))
        """Whether the plan itself limits a reply's tokens."""
        specs = protocol.targets(spec) if protocol else [spec]
        requests = [RequestTemplate(one, protocol.whole_path if protocol else str) for one in specs]
        spec, self.request = specs[0], requests[0]
        self.extractor = Extractor(spec)
        reported = {key for key, path in spec.response if path}
        reported |= {key for key, part in _RULE_KEYS.items() if protocol and protocol.gives(part)}
        issues_ids = "session_id" in reported and "session_id" in self.request.placeholders - self.request.in_path
        self.ways = [Way(request, sends_own_id=not issues_ids) for request in requests]
        self.fall_back_on = (protocol and protocol.fall_back_on) or _WANTS_AN_ID
        if issues_ids and not protocol:
            self.ways.append(Way(self.request, sends_own_id=True))
        self.auth = authenticator(spec, context.network)
        self.route = Route(context.network, self.request.url, spec)
        self.endpoint = Endpoint(f"the target ({self.route.host})", pinned_url(self.request.url), spec)
        self.pricing = Pricing(None, spec.price)
        self.concurrency, self.retries = spec.concurrency, spec.retries
        self.model = spec.model and setting(spec.model).removeprefix(f"{spec.provider}/")
        placeholders = self.request.placeholders
        if "model" in placeholders and not self.model:
            self.columns = frozenset({"model"})
        self.columns |= placeholders - _PROVIDED - (_PROVIDED_TO_PROTOCOLS if protocol else set())
        if not placeholders - {"session_id", "model"}:
            raise UsageError(
                'target: the request never sends the question; add body: {input: "{{ input }}"}, '
                f"or a `protocol`: {', '.join(get_args(ProtocolName))}"
            )
        self.stateless = "messages" in placeholders
        optional: dict[Capability, object] = {
            "history": self.stateless,
            "columns_only": not placeholders & {"input", "messages"},
            "tool_calls": "tool_calls" in reported,
            "retrieved": "retrieved" in reported,
            "cost": "usage" in reported,
            "context": "context" in placeholders,
            "tool_results": self.stateless and "tool_calls" in reported,
        }
        self.carries = frozenset({"turns", "verbatim", "latency", *(name for name, has in optional.items() if has)})

    def settings(self) -> dict[str, str]:
        return {"target.url": self.endpoint.key} | ({"target.model": self.model} if self.model else {})


TARGET = HttpTarget
