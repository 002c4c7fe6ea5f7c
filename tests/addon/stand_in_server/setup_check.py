"""Reports as Set Up's last step does. STAND_IN_GPU says how the graphics card behaves."""

import json
import os
import sys

gpu = os.environ.get("STAND_IN_GPU", "works") if sys.argv[sys.argv.index("--device") + 1] == "auto" else "unused"
print(json.dumps({"stage": "Downloading the text encoder", "share": 1.0}))
if gpu == "is never reached":
    sys.exit("OSError: [WinError 1114] A dynamic link library (DLL) initialization routine failed")
if gpu != "unused":
    print(json.dumps({"stage": "Testing the graphics card", "share": 0.0}))
if gpu == "crashes":
    print("Error: The driver gave up")
    os._exit(3)
fault = "No kernel image is available." if gpu == "fails" else None
print(json.dumps({"device": "cuda" if gpu == "works" else "cpu", "gpu_fault": fault}))
