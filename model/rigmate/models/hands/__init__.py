"""The small network that chooses each hand's shape from the words of an action and the motion of the arms."""
