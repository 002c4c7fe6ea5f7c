"""The JSON of requests and replies."""
