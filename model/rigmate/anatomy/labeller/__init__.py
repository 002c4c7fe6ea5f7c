"""The graph network that says what each joint is, what it hangs from, and how the rig stands."""
