"""Training of the part tokens, and of the model that generates them."""
