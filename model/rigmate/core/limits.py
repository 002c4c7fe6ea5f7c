"""The largest inputs that Rigmate accepts."""

MAX_JOINTS = 1000
MAX_SECONDS = 120.0
MAX_POSES = 7_500_000  # joints times frames: the largest rig and the longest clip, at 60 fps
MAX_PROMPT_CHARACTERS = 2000
MIN_FPS = 1.0
MAX_FPS = 240.0
MAX_FRAMES = round(MAX_SECONDS * MAX_FPS) + 1
MIN_ARM_SPACING = -30.0  # degrees
MAX_ARM_SPACING = 60.0
MAX_OVERLAP = 2.0
MAX_TURN = 3600.0  # degrees
MAX_TARGETS = 64  # pins in a clip, and looks
MAX_GROUND_TRIANGLES = 50_000
MAX_SEED = 2**31 - 1  # the largest value of a Blender integer property
MAX_COORDINATE = 1e12
MAX_STEPS = 64  # prompts in a sequence
MAX_PATH_POINTS = 10_000
MIN_LOOP_FRAMES = 4
MAX_PATH_SPEED = 30.0  # hip heights a second
MAX_PHASES = 26
MAX_LESSONS = 64  # clips that are learned at once
LEARNING_MINUTES = 8.0
MAX_LEARNING_MINUTES = 600.0
