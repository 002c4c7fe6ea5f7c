"""Reading the details of a prompt that sentence embeddings miss: sides, counts, angles and negation."""
