"""The models that tell what a clip shows: from its motion, or from pictures of it."""
