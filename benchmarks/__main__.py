"""Runs every benchmark, in about an hour and a half on two cores.

python -m benchmarks [--ordinary FOLDER] [--attacks FOLDER] [--invariant PYTHON]

The folders hold recorded runs, as benchmarks.injection describes: tau-bench's and AgentDojo's, which are not ours to
ship. Whatever needs a folder that is not given is left out.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ordinary", metavar="FOLDER")
    parser.add_argument("--attacks", metavar="FOLDER")
    parser.add_argument("--invariant", metavar="PYTHON")
    given = parser.parse_args()
    peer = ["--invariant", given.invariant] if given.invariant else []
    commands = [["accuracy"], ["flows"], ["flows", Path(__file__).parent / "cases" / "drift-test.jsonl"]]
    commands += [["fleet"], ["monitor"], ["overview"], ["encoders"]]
    if given.attacks:
        commands += [["injection", given.attacks, *peer]]
    if given.ordinary:
        commands += [["cascade", *filter(None, (given.ordinary, given.attacks))], ["scale", given.ordinary]]
        commands += [["scale", given.ordinary, "--megabytes", "200", "--layout", "daily"]]
        commands += [["scale", given.ordinary, "--megabytes", "20", "--layout", "many", *peer]]
    failed = False
    for name, *arguments in commands:
        print(f"\n## {name}", *arguments, "\n", flush=True)
        failed |= subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=False).returncode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
