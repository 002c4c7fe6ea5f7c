"""Changing curves that the animator owns. Frames are the action's own, and need not be whole.

keys       a curve's keys as one array
sheet      one rig's curves in an action, changed so that a failure can take it back
choice     the frames that selected keys stand for
splicing   new keys in a gap, and the same curve outside it
ledger     what in-betweening did to a curve, so that it can be undone later
imprints   what was generated, so that any other key is known for the animator's
matching   recorded keys, found again after retiming and renaming
data_paths the bone that a curve animates
fitting    the few Bezier keys that stand for many
"""
