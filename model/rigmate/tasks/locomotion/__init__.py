"""A locomotion set: the clips that a game needs to move a character about, made to be blended."""
