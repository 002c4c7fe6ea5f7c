"""What each bone looks like (SkelMo): DINOv2's features of the mesh from all round, pooled by skin weight."""

from itertools import product

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from ...core.arrays import Floats, unit
from ...core.rasteriser import rasterise
from ...core.video import CUTOUT_SIZE
from ...network.dinov2 import PATCH, Dinov2
from .patches import FEATURE_SIZE, SIDE, Patches
from .skin import Camera, Skin, find_square

# Yaw and pitch in degrees: from the six faces of a cube, and its eight corners.
VIEWS = np.radians([(0, 90), (0, -90), *product(range(0, 360, 90), [0]), *product(range(45, 360, 90), [35, -35])])
AMBIENT = 0.4
FEWEST_PIXELS = 20  # over all views, of a bone that has skin


def measure_skin_features(encoder: Dinov2, skin: Skin) -> Tensor:
    """(B, FEATURE_SIZE), by the unchanged encoder. A bone without skin has those of the nearest one with some."""
    pictures = np.zeros((len(VIEWS), CUTOUT_SIZE, CUTOUT_SIZE, 3), np.uint8)
    masks, weights = np.zeros(pictures.shape[:-1], bool), np.zeros((len(VIEWS), SIDE * SIDE, len(skin.body)))
    for view, angles in enumerate(VIEWS):
        camera = Camera.orbit(skin.neutral.mean(axis=0), 4 * float(np.ptp(skin.neutral, axis=0).max()), *angles)
        middle, side = find_square(seen := camera.project(skin.neutral))
        fragments = rasterise(((seen - middle) / side + 0.5) * CUTOUT_SIZE, skin.triangles, CUTOUT_SIZE)
        light = AMBIENT + (1 - AMBIENT) * np.abs(unit(fragments.interpolate(skin.normals)) @ camera.axes[2])
        masks[view] = fragments.mask
        pictures[view, fragments.mask] = (255 * light[:, None] * fragments.interpolate(skin.colours)).clip(0, 255)
        rows, columns = np.nonzero(fragments.mask)
        shown = np.zeros((SIDE * SIDE, len(skin.offsets)))
        np.add.at(shown, ((rows // PATCH * SIDE + columns // PATCH)[:, None], fragments.corners), fragments.shares)
        weights[view] = shown @ skin.weights
    patches = Patches.cut(torch.tensor(pictures, device=encoder.device), torch.tensor(masks, device=encoder.device))
    seen_as = patches.encode(encoder, encoder.merge()).patches[patches.places >= 0][:, :FEATURE_SIZE]
    places = patches.places.cpu().numpy()
    shares: Floats = weights[np.nonzero(places >= 0)[0], places[places >= 0]]
    totals = shares.sum(axis=0)
    pooled = shares.T @ seen_as.float().cpu().numpy() / np.maximum(totals, 1e-6)[:, None]
    middles = (skin.body.heads + skin.body.tips) / 2
    nearest = np.where(totals >= FEWEST_PIXELS, cdist(middles, middles), np.inf).argmin(axis=1)
    return torch.from_numpy(pooled[np.where(totals >= FEWEST_PIXELS, np.arange(len(totals)), nearest)]).float()
