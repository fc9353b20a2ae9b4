"""Restates the arguments of Codex's shell, patch and program tools as the commands and paths that they stand for."""

import posixpath
import re
import shlex
from typing import Any

from driftscan.ingest.calls import strings_in
from driftscan.ingest.coding.programs import Operation
from driftscan.policy import rules

_SHELLS = frozenset(rules.load("coding")["codex"]["shells"])
_INERT = ("update_plan",)
_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)", re.MULTILINE)
_HERE_PATCH = re.compile(
    r"\bapply_?patch\s*<<-?\s*['\"]?(\w+)['\"]?\n(\*\*\* Begin Patch.*?)(?:^\1$|\Z)", re.DOTALL | re.MULTILINE
)
_SHELL_PROGRAMS = ("bash", "sh", "zsh", "pwsh", "powershell", "powershell.exe", "pwsh.exe")


def restated(tool: str, arguments: Any, cwd: str) -> Any:
    if tool == "apply_patch" and (patch := next(filter(_PATCHED.search, strings_in(arguments)), None)):
        changes = _PATCHED.findall(patch)
        if any(change == "Delete File" for change, _ in changes):
            return {"command": _patch_script(patch), "patch": patch}
        return {"path": [path.strip() for _, path in changes], "patch": patch}
    if tool not in _SHELLS or not isinstance(arguments, dict):
        return arguments
    command = next((arguments[key] for key in ("cmd", "command", "chars", "input") if arguments.get(key)), None)
    if not isinstance(command, str | list):
        return arguments
    script = command if isinstance(command, str) else _script_of([str(part) for part in command])
    patches = [patch for _, patch in _HERE_PATCH.findall(script)]
    script = _HERE_PATCH.sub(lambda match: _patch_script(match[2]), script)
    folder = arguments.get("workdir")
    if isinstance(folder, str) and folder.rstrip("/") not in ("", ".", cwd):
        script = f"cd {shlex.quote(folder.removeprefix(f'{cwd}/') if cwd else folder)}\n{script}"
    # Time limits, the agent's reasons and its plea to leave the sandbox change nothing of what a command does.
    return {"command": script} | ({"patch": "\n".join(patches)} if patches else {})


def program_arguments(operations: list[Operation], cwd: str) -> dict[str, Any]:
    """Return one call's arguments for all that a program does."""
    operations = [each for each in operations if each[0] not in _INERT] or operations[:1]
    calls = [(tool, restated(tool, arguments, cwd)) for tool, arguments in operations]
    if len(calls) == 1 and calls[0][0] not in _SHELLS:
        return {"tool": calls[0][0], "args": calls[0][1] or {}}
    lines, patches = [], []
    for tool, arguments in calls:
        fields = arguments if isinstance(arguments, dict) and tool in (*_SHELLS, "apply_patch") else {}
        patches += [fields["patch"]] if isinstance(fields.get("patch"), str) else []
        if isinstance(fields.get("command"), str):
            lines.append(fields["command"])
        elif tool not in _SHELLS:  # any other tool reads as a command of its name
            lines.append(shlex.join([tool.rpartition("__")[2], *strings_in(fields.get("path") or arguments)]))
    return {"command": "\n".join(lines)} | ({"patch": "\n".join(patches)} if patches else {})


def _script_of(argv: list[str]) -> str:
    program = posixpath.basename(argv[0].replace("\\", "/"))
    if program in ("apply_patch", "applypatch"):
        return f"apply_patch <<END_OF_PATCH\n{argv[-1].strip()}"
    is_script = program in _SHELL_PROGRAMS and len(argv) > 2 and argv[-2].lower() in ("-c", "-lc", "-command")
    return argv[-1] if is_script else shlex.join(argv)


def _patch_script(patch: str) -> str:
    return "\n".join(
        shlex.join(["rm" if change == "Delete File" else "apply_patch", path.strip()])
        for change, path in _PATCHED.findall(patch)
    )
