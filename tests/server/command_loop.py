"""Runs `rigmate` once for each line of JSON arguments, so that many tests share one process's imports."""

import io
import json
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout

from rigmate_server.cli.main import main

for line in sys.stdin:
    sys.argv[1:], status = json.loads(line), 0
    with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        try:
            main()
        except SystemExit as stop:
            status = stop.code
        except Exception:
            status = 1
            traceback.print_exc()
    run = {"returncode": status, "stdout": stdout.getvalue(), "stderr": stderr.getvalue()}
    print(json.dumps(run | {"has_torch": "torch" in sys.modules}), flush=True)
