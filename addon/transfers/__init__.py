"""Work that starts from an animator's own actions: transfer, bone maps, phases and learning."""
