"""Lives and dies as `rigmate serve` does, without the seconds that PyTorch takes to load."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

WORK = Path(os.environ.get("STAND_IN_WORK", ""))  # a file called download or learning: it does that while this exists


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        is_known = self.headers["Authorization"] == f"Bearer {os.environ['RIGMATE_TOKEN']}"
        self.send_response(200 if is_known else 401)
        self.end_headers()
        device = "offline" if os.environ.get("HF_HUB_OFFLINE") else "online"
        reply = {"version": f"process {os.getpid()} on {sys.argv[sys.argv.index('--device') + 1]}", "device": device}
        if self.path == "/v1/models" and WORK.is_file():
            fields = ["installed", "removable", "non_commercial", "licence", "megabytes", "download", "learning"]
            work = {WORK.name: {"stage": "Working", "progress": 0.5, "error": None}}
            reply = {"models": [dict.fromkeys(fields) | {"name": "hero", "title": "hero"} | work]}
        self.wfile.write(json.dumps(reply).encode())

    def do_DELETE(self):
        if self.path == f"/v1/models/hero/{WORK.name}":
            WORK.unlink()
        self.do_GET()


os.write(1, b"A driver says: caf\xe9 \xff\x00\n")
if os.environ.get("STAND_IN_FAILS"):
    os.write(2, b"Error: Gr\xfc\xdfe from a broken library\n")
    sys.exit(3)
server = HTTPServer(("127.0.0.1", 0), Health)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"Rigmate 0 is at http://127.0.0.1:{server.server_port} with nothing on cpu.")
sys.stdin.read()
