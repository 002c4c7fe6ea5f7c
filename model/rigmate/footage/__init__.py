"""From a video file to its subject, cut out of every frame."""
