"""The `parts` model: MaskGIT over SAMoR's part tokens."""
