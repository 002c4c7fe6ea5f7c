"""From the motion of a body to the values of the controls that produce it, on any rig.

    links, rig_graph        the rig as a graph: parents, constraints and drivers
    pairing                 which deforming bone each control is paired with
    targets                 IK holders and eye targets, which are no part of the body
    body                    the tree of joints that the server sees
    ik_limbs                IK chains, their knees and their poles
    goals                   where each control should be
    solver_step             one step of moving the controls towards that
    sandbox                 a copy of the rig, on which Blender evaluates each step
    solver                  the steps, until nothing changes
    keyed_solver            the same, through poses that the animator has keyed
    pose_error, pose_check  what the keyed rig really shows

A rig without constraints is the simplest case: every bone is a joint, and its own control.

The formulas use these matrices. All but B are in armature space, and act on columns:

    R         a bone at rest (`Bone.matrix_local`)
    M         the bone as posed (`PoseBone.matrix`)
    B         its own channels (`PoseBone.matrix_basis`): location t, then rotation Q, then scale
    D = M R⁻¹ its change from rest, which does not depend on the bone's roll
"""
