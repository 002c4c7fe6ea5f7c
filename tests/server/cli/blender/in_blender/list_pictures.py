"""Writes the files that an FBX file's textures are found in to found.json."""

import json
import os
import sys
from pathlib import Path

import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.fbx(filepath=sys.argv[1], use_image_search=False)
Path("found.json").write_text(json.dumps([os.path.realpath(picture.filepath) for picture in bpy.data.images]))
os._exit(0)  # bpy can hang or crash while it exits
