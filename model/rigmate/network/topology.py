"""What the network is told about a skeleton."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import torch
from scipy.sparse.csgraph import laplacian, shortest_path
from torch import Tensor

from ..core.arrays import Floats, Ints
from .tensors import map_tensors, pad_to

MAX_DISTANCE = 5


class Relation(IntEnum):
    """What the attended joint is to the attending one."""

    SELF = 0
    PARENT = 1
    CHILD = 2
    SIBLING = 3
    OTHER = 4
    SELF_AS_LEAF = 5


@dataclass(frozen=True)
class Topology:
    """S trees of J joints, each with its root first."""

    rest: Tensor  # (S, J, rest_size)
    labels: Tensor  # (S, J, label_size)
    parents: Tensor  # (S, J) the root is its own
    depths: Tensor  # (S, J) edges from the root
    distances: Tensor  # (S, J, J) edges between two joints, capped
    relations: Tensor  # (S, J, J) row attends to column
    spectrum: Tensor  # (S, J, K) Laplacian eigenvectors
    padding: Tensor | None = None  # (S, J) the joints that only fill a smaller tree up

    @classmethod
    def of_tree(cls, parents: Ints, rest: Floats, labels: Floats, eigenvectors: int) -> "Topology":
        is_parent = parents[:, None] == np.arange(len(parents))
        adjacency = (is_parent | is_parent.T).astype(np.float64)
        hops = shortest_path(adjacency, unweighted=True).astype(np.int64)
        relations = np.select(
            [np.diag(~is_parent.any(0)), hops == 0, is_parent, is_parent.T, parents[:, None] == parents],
            [Relation.SELF_AS_LEAF, Relation.SELF, Relation.PARENT, Relation.CHILD, Relation.SIBLING],
            Relation.OTHER,
        )
        # Indices are named int64: on Windows NumPy 1 makes int32, which PyTorch does not gather with.
        tree = cls(
            rest=torch.tensor(rest, dtype=torch.float32),
            labels=torch.tensor(labels, dtype=torch.float32),
            parents=torch.tensor(np.maximum(parents, 0), dtype=torch.int64),
            depths=torch.tensor(hops[0]),
            distances=torch.tensor(np.minimum(hops, MAX_DISTANCE)),
            relations=torch.tensor(relations, dtype=torch.int64),
            spectrum=torch.tensor(_spectrum(adjacency, eigenvectors), dtype=torch.float32),
        )
        return map_tensors(lambda tensor: tensor[None], tree)

    @classmethod
    def stack(cls, trees: Sequence["Topology"], joints: int) -> "Topology":
        def pad_and_join(name: str, *axes: int) -> Tensor:
            return torch.cat([pad_to(getattr(tree, name), joints, *axes) for tree in trees])

        return cls(
            **{name: pad_and_join(name, 1) for name in ("rest", "labels", "parents", "depths", "spectrum")},
            **{name: pad_and_join(name, 1, 2) for name in ("distances", "relations")},
            padding=torch.stack([torch.arange(joints) >= tree.parents.shape[1] for tree in trees]),
        )


def _spectrum(adjacency: Floats, count: int) -> Floats:
    """The smoothest non-constant eigenvectors of the normalised Laplacian, filled up with zeros."""
    # Symmetric rigs repeat eigenvalues, and LAPACK's basis for those varies by machine.
    # A slight ramp over the joints separates them, so every machine finds the same basis.
    ramp = np.diag(1e-7 * np.sqrt(np.arange(len(adjacency))))
    vectors = np.linalg.eigh(laplacian(adjacency, normed=True) + ramp)[1][:, 1 : count + 1]
    return np.pad(vectors, [(0, 0), (0, count - vectors.shape[1])])
