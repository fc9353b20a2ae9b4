"""Pairs MCP requests with their responses, and reads them as calls, results and gates."""

from collections import Counter, defaultdict

from driftscan.ingest.gates import answer_event, decision_in, pause_event
from driftscan.ingest.mcp.rpc import Message
from driftscan.ingest.messages import call_event, read_tools, result_event
from driftscan.ingest.parts import content_text
from driftscan.ingest.record import Record, to_text
from driftscan.model.trace import Event, Tool


class Session:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.tools: list[Tool] | None = None
        self._open: dict[tuple[str | None, bool, str | None], list[tuple[Message, Event | None]]] = defaultdict(list)
        self._running: list[tuple[str | None, Event]] = []  # with the server, where it is known
        self._awaiting_input: dict[tuple[str | None, str | None], Event] = {}
        self._times_called = Counter[str]()

    def successor(self) -> "Session":
        """Return a session for the next conversation over the same connections."""
        session = Session()
        session.tools = self.tools
        return session

    def add(self, message: Message) -> None:
        key = (message.server, message.is_in_servers_sequence, message.id)
        if message.method and message.id:
            self._open[key].append((message, self._request(message)))
        elif not message.method and self._open[key]:
            self._response(message, *self._open[key].pop())
        elif not message.method and (message.body["result"]["content"] or message.body["result"]["contents"]):
            self._emit(_result(message.body, None), message)

    def _emit(self, event: Event, message: Message) -> Event:
        event.time = message.time
        self.events.append(event)
        return event

    def _request(self, message: Message) -> Event | None:
        params = message.body["params"]
        if message.method == "elicitation/create":
            call_id = next((call.call_id for server, call in reversed(self._running) if server == message.server), None)
            return self._emit(pause_event(params, params.text("message") or "", call_id), message)
        if message.method != "tools/call":
            return None
        name = params.text("name") or "tool"
        # After `input_required`, the client sends the same call again with the user's answers.
        call = self._awaiting_input.pop((name, params.text("requestState")), None)
        for _, response in params["inputResponses"].fields() if call else ():
            if "action" in response:
                self._emit(_answer(response), message)
        if call is None:
            self._times_called[name] += 1  # a JSON-RPC id is reused by every server and connection
            arguments = params["arguments"].value or ({} if params else None)
            call = call_event(message.body, name, f"{name}#{self._times_called[name]}", arguments)
            self._emit(call, message)
        self._running.append((message.server, call))
        return call

    def _response(self, message: Message, request: Message, event: Event | None) -> None:
        result = message.body["result"]
        if request.method == "tools/list":
            self.tools = [*(self.tools or []), *(read_tools(result["tools"]) or [])]
        elif request.method == "resources/read" and result:
            read = _result(message.body, None)
            read.speaker = request.body["params"].text("uri")
            self._emit(read, message)
        elif event and event.kind == "pause":
            self._emit(_answer(result), message)
        elif event:
            self._running.remove((request.server, event))
            if result.text("resultType") == "input_required":
                self._await_input(event, message)
            else:
                self._emit(_result(message.body, event.call_id), message)

    def _await_input(self, call: Event, message: Message) -> None:
        result = message.body["result"]
        self._awaiting_input[call.tool, result.text("requestState")] = call
        for _, asked in result["inputRequests"].fields():
            if asked.text("method") == "elicitation/create":
                self._emit(pause_event(asked, asked["params"].text("message") or "", call.call_id), message)


def _answer(response: Record) -> Event:
    """`accept` only means that the form was submitted, so its content decides."""
    submitted = response.text("action") == "accept"
    decision = (decision_in(response["content"].value) or "approved") if submitted else "rejected"
    return answer_event(response, response["content"].value or response.text("action"), decision)


def _result(response: Record, call_id: str | None) -> Event:
    result = response["result"]
    if response["error"]:
        return result_event(response, call_id, response["error"].text("message") or "", failed=True)
    text = content_text(result["content"].value) or "\n".join(each.text("text") or "" for each in result["contents"])
    if not text and result["structuredContent"]:
        text = to_text(result["structuredContent"].value)
    return result_event(response, call_id, text, failed=result["isError"].value is True)
