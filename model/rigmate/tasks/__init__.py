"""What the server and scripts call."""
