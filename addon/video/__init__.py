"""Motion from a video: its job, the mesh that is sent with it, and its footage in the viewport."""
