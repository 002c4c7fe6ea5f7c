"""glTF 2.0 files. The JSON is used as it is, so that whatever Rigmate does not know survives a save."""
