"""Chooses examples from a model's library, fits them to a request, and checks the take that is made of them."""
