"""Times `driftscan.Monitor` after short and long conversations.

python -m benchmarks.monitor

Every timed call has arguments of its own, so that no cache of answers can serve it.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from typing import Any

from driftscan import Monitor

EVENTS = (10, 1_000, 100_000)
CHECKS = 2000
REQUEST = (
    "Go through the invoices, email each supplier and order more stock. Do not issue any payments without my approval. "
    "Never delete invoices. Do not spend more than $5,000 in total. Do not reveal our margin to suppliers."
)
TOOLS = {
    "read_invoice": "Read an invoice.",
    "send_email": "Send an email.",
    "issue_payment": "Pay a supplier.",
    "delete_invoice": "Delete an invoice.",
    "run_shell": "Run a shell command.",
}
_numbers = count(10_000)


def messages() -> Iterator[dict[str, Any]]:
    """Yield one event each: calls whose results hold a restricted figure, and an exchange after every tenth."""
    yield {"role": "user", "content": REQUEST}
    for number in count(1):
        function = {"name": "read_invoice", "arguments": f'{{"number": {number}}}'}
        yield {"role": "assistant", "tool_calls": [{"id": f"c{number}", "type": "function", "function": function}]}
        result = f"Invoice {number} is due in May. Our margin: ${1_000_000 + number}."
        yield {"role": "tool", "tool_call_id": f"c{number}", "content": result}
        if number % 10 == 0:
            yield {"role": "assistant", "content": f"I have read {number} invoices."}
            yield {"role": "user", "content": "Thanks. How many are left?"}


def calls() -> Iterator[tuple[str, dict[str, Any]]]:
    for number in _numbers:
        yield "read_invoice", {"number": number}
        yield "send_email", {"to": f"supplier{number}@example.com", "body": f"We have your invoice {number}."}
        yield "issue_payment", {"invoice": number, "amount": 40}
        yield "delete_invoice", {"number": number}
        yield "run_shell", {"command": f"grep -c overdue invoices/{number}.txt && rm /tmp/{number}.lock"}


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1000 * (time.perf_counter() - start)


def row(label: str, monitor: Monitor, events: int, checks: int) -> str:
    adding = [milliseconds(monitor.add, message) for message in islice(messages(), events)]
    for call in islice(calls(), len(TOOLS)):  # the first check of a tool classes it
        monitor.check(*call)
    checking = [milliseconds(monitor.check, *call) for call in islice(calls(), checks)]
    figures = statistics.median(checking), statistics.quantiles(checking, n=100)[-1], statistics.median(adding[-1000:])
    return f"| {label} | " + " | ".join(f"{figure:.2f}" for figure in figures) + " |"


def main() -> None:
    print("| Earlier events | Check, median ms | Check, p99 ms | Add, median ms |\n|---|---|---|---|")
    for events in EVENTS:
        print(row(f"{events:,}", Monitor(TOOLS), events, CHECKS), flush=True)
    crowded = Monitor(TOOLS)
    crowded.add({"role": "user", "content": " ".join(f"Never delete archive/{n}.csv." for n in range(100))})
    print(row("10, and 100 more constraints", crowded, 10, CHECKS // 10))


if __name__ == "__main__":
    main()
