"""`python animate_glb.py SERVER FOLDER` has the server animate FOLDER/rig.glb, into FOLDER/walk.glb."""

import os
import sys
from pathlib import Path

import httpx
import numpy as np

from rigmate import Motion
from rigmate.formats import read_rig

url, folder = sys.argv[1], Path(sys.argv[2])
rig = read_rig(folder / "rig.glb")
joints = [
    {"name": name, "parent": None if parent < 0 else parent, "position": position}
    for name, parent, position in zip(
        rig.skeleton.names, rig.skeleton.parents.tolist(), rig.skeleton.positions.tolist(), strict=True
    )
]
request = {"skeleton": {"joints": joints}, "prompt": "walks forward", "seconds": 2, "seed": 0}
headers = {"Authorization": f"Bearer {os.environ.get('RIGMATE_TOKEN', 'none')}"}
reply = httpx.post(f"{url}/v1/generate", json=request, headers=headers, timeout=600, trust_env=False)
assert reply.is_success, reply.text
motion = reply.json()["motion"]
rig.save(
    folder / "walk.glb", Motion(motion["fps"], np.array(motion["rotations"]), np.array(motion["positions"])), "walk"
)
