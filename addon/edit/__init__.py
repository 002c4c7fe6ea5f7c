"""New motion in an action that exists: in-betweens, going on from a pose, and edits.

scope        what the animator asks to have remade, and what of it stays
present      the action and the pose when a run starts
parts        which joints that concerns, and which curves move them
surroundings the held poses, and the animation on either side
whereabouts  where the object was when those were read
asking       those poses, as the server's keys
landing      the reply, as a clip in the armature's space
filling      that clip, solved for the controls
writing      tracks into the animator's curves
revision     one run, from reading to writing
records      what the action remembers of earlier runs
upkeep       promoting and clearing in-betweens
"""
