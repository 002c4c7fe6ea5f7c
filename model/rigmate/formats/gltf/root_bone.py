"""A root bone for a character that has none, added so that its skin and its other clips stay as they are."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ...core.rotations import about_y, inverse, rotate
from ..named_clips import ROOT_NAME, NamedClip
from ..unique_names import make_unique
from .armature import Armature
from .bind_pose import inverse_binds
from .document import Document
from .nodes import LocalTransform, WorldTransform, transform_points
from .write import GlbBuilder


@dataclass(frozen=True, eq=False)
class RootBone:
    """A new node between the top joints and their parent. It has no transform of its own, so theirs still hold."""

    node: int
    children: list[int]
    world: WorldTransform

    @classmethod
    def add(cls, builder: GlbBuilder, document: Document, armature: Armature) -> "RootBone":
        skeleton, tree, nodes = armature.skeleton, armature.tree, builder.json["nodes"]
        tops = [armature.nodes[[joint, *skeleton.ancestors(joint)][-1]] for joint in range(len(skeleton))]
        [(holder, _)] = Counter(tree.parents[top] for top in tops).most_common(1)
        children = [top for top in dict.fromkeys(tops) if tree.parents[top] == holder]
        name = make_unique(ROOT_NAME, {node.get("name") for node in nodes})
        root = cls(builder.add("nodes", {"name": name, "children": children}), children, armature.rest_world[holder])
        lists = (
            [nodes[holder]["children"]] if holder >= 0 else [s.get("nodes", []) for s in builder.json.get("scenes", [])]
        )
        for members in (each for each in lists if set(each) & set(children)):
            members[:] = dict.fromkeys(root.node if node in children else node for node in members)
        for skin in armature.character.skins:
            root._join_skin(builder, document, armature, skin)
        return root

    def take_travel(self, clip: NamedClip, transforms: dict[int, LocalTransform]) -> dict[int, LocalTransform]:
        """The joints' transforms, with the clip's path moved out of them and onto the root."""
        turn = inverse(self.world.axes) @ about_y(clip.path.headings) @ self.world.axes
        place = transform_points(np.linalg.inv(self.world.matrix), clip.carry(self.world.position))
        moved = {self.node: LocalTransform(place, turn, np.ones(3))}
        for node in self.children:
            own = transforms[node]
            offset = rotate(inverse(turn), own.translation - place)
            moved[node] = LocalTransform(offset, inverse(turn) @ own.rotation, own.scale)
        return transforms | moved

    def _join_skin(self, builder: GlbBuilder, document: Document, armature: Armature, skin: int) -> None:
        """As its last joint, so that the vertices' numbers hold. Importers make bones only of a skin's joints."""
        entry, binds = builder.json["skins"][skin], inverse_binds(document, skin)
        if not (own := [node for node in entry["joints"] if node in armature.joint_of]):
            return
        if "inverseBindMatrices" in entry:
            heaviest = max(own, key=lambda node: np.nan_to_num(armature.skeleton.weights[armature.joint_of[node]]))
            bind = np.linalg.solve(self.world.matrix, armature.rest_world[heaviest].matrix @ binds[heaviest])
            bind[3] = 0, 0, 0, 1
            matrices = np.array([*(binds[node] for node in entry["joints"]), bind])
            entry["inverseBindMatrices"] = builder.add_accessor(matrices.swapaxes(1, 2).reshape(-1, 16))
        entry["joints"].append(self.node)
        if entry.get("skeleton") in self.children:
            entry["skeleton"] = self.node
