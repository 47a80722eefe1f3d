"""Reading a command line as this system's shell does."""

import json
import shlex
import subprocess
import sys


def words_of(line):
    if sys.platform != "win32":
        return shlex.split(line)
    echo = f'"{sys.executable}" -I -S -c "import json, sys; print(json.dumps(sys.argv[1:]))"'
    return json.loads(subprocess.check_output(f"{echo} {line.strip()}", shell=True))
