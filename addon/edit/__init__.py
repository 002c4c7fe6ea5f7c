"""New motion in an action that exists: in-betweens, going on from a pose, and edits.

scope         what the animator asks to have remade, and what of it stays
snapshot      the action, the pose and the object's place when a job starts
joints        which joints get new motion, and which curves move them
context       the held poses, and the animation on either side
key_poses     those poses, as the server's keys
apply         the reply, solved for the controls
curve_writer  the result, written into the animator's curves
record_sync   what the action remembers of earlier jobs
job           all of that, in order
inbetweens    Promote and Clear
"""
