"""From the motion of a body to the values of the controls that produce it, on any rig.

    wiring    the rig as a graph: parents, constraints and drivers
    pairing   which deforming bone each control rides on
    body      the tree of joints that the server sees
    limbs     IK chains, their knees and their poles
    sandbox   a copy of the rig to try poses on
    goals     where each control should be
    solver    the channels that take it there

A rig without constraints is the simplest case: every bone is a joint, and its own control.
"""
