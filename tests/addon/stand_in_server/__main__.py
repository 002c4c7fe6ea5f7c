"""Lives and dies as `rigmate serve` does, without the seconds that PyTorch takes to load."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.headers["Authorization"] == f"Bearer {os.environ['RIGMATE_TOKEN']}"
        self.send_response(200 if is_known else 401)
        self.end_headers()
        device = "offline" if os.environ.get("HF_HUB_OFFLINE") else "online"
        reply = {"version": f"process {os.getpid()} on {sys.argv[sys.argv.index('--device') + 1]}", "device": device}
        if self.path == "/v1/models" and Path(os.environ.get("STAND_IN_LEARNS_WHILE", "")).is_file():
            model = dict.fromkeys(["installed", "removable", "non_commercial", "licence", "megabytes", "download"])
            learning = {"stage": "Learning", "progress": 0.5, "error": None}
            reply = {"models": [model | {"name": "hero", "title": "hero", "learning": learning}]}
        self.wfile.write(json.dumps(reply).encode())


os.write(1, b"A driver says: caf\xe9 \xff\x00\n")
if os.environ.get("STAND_IN_FAILS"):
    os.write(2, b"Error: Gr\xfc\xdfe from a broken library\n")
    sys.exit(3)
server = HTTPServer(("127.0.0.1", 0), Health)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"Rigmate 0 is at http://127.0.0.1:{server.server_port} with nothing on cpu.")
sys.stdin.read()
