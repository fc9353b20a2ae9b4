import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

path, name, *command = sys.argv[1:]
Path(path).parent.mkdir(exist_ok=True)


def copy(source, sink):
    with sink, Path(path).open("ab", buffering=0) as log:
        for line in source:
            with suppress(ValueError):  # a line that is not JSON is only passed on
                entry = {"timestamp": time.time(), "server": name, "message": json.loads(line)}
                log.write(json.dumps(entry).encode() + b"\n")
            sink.write(line)
            sink.flush()


server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
threading.Thread(target=copy, args=(os.fdopen(0, "rb"), server.stdin), daemon=True).start()
copy(server.stdout, os.fdopen(1, "wb", closefd=False))
sys.exit(server.wait())
