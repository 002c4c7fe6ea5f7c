"""From the motion of a body to the values of the controls that produce it, on any rig.

    links, wiring     the rig as a graph: parents, constraints and drivers
    pairing           which deforming bone each control rides on
    targets           IK holders and eye targets, which are no part of the body
    body              the tree of joints that the server sees
    limbs             IK chains, their knees and their poles
    goals             where each control should be
    posing            one round of moving the controls towards that
    sandbox           a copy of the rig, on which Blender evaluates each round
    solver            the rounds, until nothing changes
    guided            the same, through poses that the animator set
    misses, readback  what the keyed rig really shows

A rig without constraints is the simplest case: every bone is a joint, and its own control.
"""
