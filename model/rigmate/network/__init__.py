"""TADiT, its sampler and the text encoder. Tensors only."""
