"""What crosses the wire. Points are in world space: right-handed, Y up."""
