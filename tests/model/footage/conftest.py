import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture(scope="session")
def scenery():
    """`scenery(seed, x, y)` is a view of 320 by 180 on a mottled ground, which has moved by so many pixels."""

    def view(seed, x=0.0, y=0.0):
        noise = np.random.default_rng(seed).normal(size=(180, 320))
        grey = (
            ndimage.gaussian_filter(noise, 1, mode="wrap") * 25 + ndimage.gaussian_filter(noise, 6, mode="wrap") * 350
        )
        moved = ndimage.shift(grey, (y, x), mode="grid-wrap")
        return (moved[..., None] + [130, 160, 120]).clip(0, 255).astype(np.uint8)

    return view
