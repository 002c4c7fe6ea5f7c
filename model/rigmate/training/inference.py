"""Works out, for a file that no table lists, what a table would have said."""

import hashlib
from pathlib import Path

from ..anatomy.binding import Binding
from ..anatomy.body import Part, Plan
from ..anatomy.names import Hint
from ..core.skeleton import Skeleton
from ..formats import RigFile
from .captions import Captioner, words_in
from .sources import Source

FEWEST_SNAKE_JOINTS = 8


def infer_sources(rig: RigFile, binding: Binding, captioner: Captioner) -> list[Source]:
    stem = _stem(rig.path)
    morphology, family = morphology_of(binding, [stem, *rig.clip_names]), family_of(rig.skeleton)
    sources = []
    for clip in rig.clip_names:
        # A file of several clips is named after its character, not after what it does.
        caption = captioner.caption([clip, stem] if len(rig.clip_names) == 1 else [clip], morphology)
        for name in (stem, rig.path.parent.name):
            caption = caption or captioner.known(words_in(name), morphology) or ""
        sources.append(Source(rig.path, clip, 0.0, None, caption, morphology, family))
    return sources


def morphology_of(binding: Binding, names: list[str]) -> str:
    """By its build. Without legs, a fish, a bird and a snake can be built alike, so the clips' `names` have a say."""
    body, tree = binding.body, binding.core.tree
    hints = [tree.hints[joint] for joint in tree.parents]
    has_wings, has_fins, has_arms = (any(kind in hint for hint in hints) for kind in (Hint.WING, Hint.FIN, Hint.ARM))
    words = {word for name in names for word in words_in(name)}
    flies = bool(words & {"fly", "flying", "flap", "glide"})
    match body.plan:
        case Plan.MANY_LEGS:
            return "insectoid"
        case Plan.FOUR_LEGS:
            return "avian" if has_wings else "quadruped"
        case Plan.HUMANOID | Plan.TWO_LEGS:
            return "avian" if (has_wings or flies) and not has_arms else "biped"
    if has_fins or words & {"swim", "swimming"}:
        return "marine"
    if has_wings or flies:
        return "avian"
    if binding.is_fixed or not body.bones_of(Part.TAIL):
        return "rigid"
    return "marine" if body.bones_of(Part.ARM, 1) or len(hints) < FEWEST_SNAKE_JOINTS else "serpentine"


def family_of(skeleton: Skeleton) -> str:
    """The same for rigs with the same joints, whatever their order, proportions and namespace."""
    names = [name.rpartition(":")[2] for name in skeleton.names]
    links = sorted((name, names[up] if up >= 0 else "") for name, up in zip(names, skeleton.parents, strict=True))
    return f"skeleton_{hashlib.sha256(ascii(links).encode()).hexdigest()[:6]}"


def _stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".xz" else path.stem
