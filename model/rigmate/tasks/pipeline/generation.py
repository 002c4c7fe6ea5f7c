"""One pass from prompts and keys to a take on the rig."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import pdist

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.report import Understanding, describe
from ...anatomy.tree import NO_PARENT
from ...cleanup.collider import Collider
from ...cleanup.root_motion import extract_ground_path, fix_base
from ...core.arrays import UP, Bools, Floats
from ...core.constraints import Constraints, check_size
from ...core.directing import Pin
from ...core.motion import GroundPath, Motion
from ...core.progress import Progress
from ...core.skeleton import ancestors_of
from ...directing.terrain import Terrain
from ...models.base import Model
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import KnownMotion, snap_to_keys
from .director import Director
from .hands import Acted
from .holds import find_holds
from .keyframes import Keyframes, apply_keyframes, build_known_motion
from .numbers import list_unused
from .routing import Router
from .script import Script
from .staging import level_gaits
from .steps import count_frames
from .styling import Style, Styler
from .synthesis import Synthesis, Synthesizer
from .timeline import Timeline

BRIEFEST_STEP = 0.8  # seconds
SEAM, UNEVEN = 0.01, 0.05  # hip heights
LEVEL_FRAMES = 3.0


@dataclass(frozen=True)
class Take:
    motion: Motion
    seed: int
    model: str
    warnings: tuple[str, ...]
    path: GroundPath
    understanding: Understanding
    examples: tuple[str, ...] = ()  # the stored clips that the network was given


@dataclass(frozen=True, eq=False)
class Generation:
    model: Model
    binding: Binding
    script: Script
    encode: Callable[[str], TextCondition]
    constraints: Constraints  # with the speed in hip heights
    fps: float
    seed: int
    style: Style

    def run(self, keyframes: Keyframes, progress: Progress) -> Take:
        binding, collider, terrain = self.binding, Collider.of_rig(self.binding), self._terrain
        is_uneven = terrain and np.abs(terrain.corners[..., 1]).max(initial=0) > UNEVEN
        router = Router(self.model, binding, self.constraints, terrain, self.encode, self.fps, self.seed)
        script, timeline, known = router.route(
            level_gaits(self.script, self.encode) if is_uneven else self.script, partial(self._lay_out, keyframes)
        )
        constraints, levels = self.constraints.until(len(timeline.times)), self._find_keyed_levels(known)
        synthesizer = Synthesizer(self.model, collider, script.conditions, timeline, self.seed, constraints.travel)
        synthesis = synthesizer.synthesize(known.translate(-levels[:, None] * UP), progress)

        is_keyed = np.zeros((len(timeline.times), len(binding.links)), bool)
        is_keyed[keyframes.frames] = keyframes.is_keyed
        director = Director(binding, collider, constraints, terrain, self.fps, is_keyed)
        holds = (
            [] if constraints.variation else find_holds(binding, keyframes, _find_returns(script, timeline, synthesis))
        )
        is_held = _mark_pinned(binding, is_keyed, [*constraints.pins, *holds])
        styler = Styler(
            binding, self.style, self.fps, constraints.loop, is_held, self._list_actions(script, synthesis, timeline)
        )
        made = styler.adjust_body(synthesis.motion)
        motion = made = fix_base(binding.body, made) if binding.is_fixed else made
        if constraints.ground or constraints.seat or constraints.pins or constraints.look_at or holds:
            is_placed, nearest = bool(known.root_mask.any()), timeline.times.round().astype(int)
            motion = director.place(
                made, synthesis.floor, is_free=synthesis.is_free, is_placed=is_placed, start=levels[0]
            )
            keyed = known.pose_mask[nearest] & is_keyed.any(axis=1, keepdims=True)
            motion = snap_to_keys(binding.body, motion, made.translate(levels[nearest, None] * UP), keyed, keyed[:, 0])
            motion = director.aim(motion, holds, partial(self._put_on_rig, styler, keyframes, known))
        on_rig = self._put_on_rig(styler, keyframes, known, motion)
        director.check_pins(on_rig)

        travel, understanding = extract_ground_path(motion, self.fps, constraints.loop), describe(binding)
        path = GroundPath(binding.to_rig_space(travel.ground + director.lift(synthesis.floor)), travel.heading)
        warnings = [*understanding.warnings, *self._list_warnings(), *router.warnings]
        if constraints.loop and not _is_seamless(binding, on_rig):
            what = "keys" if is_keyed[[0, -1]].any() or not (constraints.pins or constraints.look_at) else "targets"
            warnings.append(f"The {what} on the first and last frames differ, so the loop has a seam.")
        warnings += [*synthesis.warnings, *director.warnings, *self.model.warnings]
        return Take(on_rig, self.seed, self.model.name, tuple(warnings), path, understanding, synthesis.examples)

    @cached_property
    def _terrain(self) -> Terrain | None:
        if not (ground := self.constraints.ground):
            return None
        return Terrain.of(self.binding.to_body_space(ground.vertices), ground.triangles).allow_for_soles()

    def _lay_out(self, keyframes: Keyframes, script: Script) -> tuple[Timeline, KnownMotion]:
        frames = max(count_frames(script.steps, self.fps), len(keyframes.frames) + bool(self.constraints.path))
        check_size(len(self.binding.links), frames)  # a path at its own pace sets the length only now
        rates = [self.model.fps * condition.tempo for condition in script.conditions]
        shares = [step.seconds for step in script.steps]
        timeline = Timeline.of(frames, shares, rates, self.fps, keyframes.frames, self.constraints.loop)
        return timeline, build_known_motion(self.binding, keyframes, self.constraints, timeline)

    def _find_keyed_levels(self, known: KnownMotion) -> Floats:
        """(F,) of the ground under the keys. The model is shown them on a level floor."""
        frames = np.flatnonzero(known.pose_mask[:, 0] | (known.likeness is not None))
        if not self._terrain or not len(frames):
            return np.zeros(len(known))
        way = np.column_stack([np.interp(range(len(known)), frames, each) for each in known.motion.hips[frames].T])
        levels = self._terrain.follow(way, way[0, 1] - self.binding.body.tips[0, 1])[0]
        return gaussian_filter1d(levels, LEVEL_FRAMES, mode="nearest")

    def _put_on_rig(self, styler: Styler, keyframes: Keyframes, known: KnownMotion, motion: BodyMotion) -> Motion:
        binding, on_rig = self.binding, styler.put_on_rig(motion)
        if variation := self.constraints.variation:
            is_root = (binding.links == NO_PARENT) & known.in_place | (np.arange(len(binding.links)) == binding.carrier)
            on_rig = apply_keyframes(
                binding, on_rig, Keyframes.of_motion(variation.motion, ~binding.is_driven & ~is_root)
            )
        return apply_keyframes(binding, on_rig, keyframes, self.constraints.loop)

    def _list_actions(self, script: Script, synthesis: Synthesis, timeline: Timeline) -> list[Acted]:
        if not (library := self.model.library) or not synthesis.moves:
            spans = pairwise(map(timeline.to_clip, [*timeline.starts, timeline.frames]))
            return [Acted(*span, step.prompt) for span, step in zip(spans, script.steps, strict=True)]
        return [
            Acted(
                timeline.to_clip(move.start),
                timeline.to_clip(move.stop),
                move.match.phrase,
                move.choice.action.name,
                library.code_of(move.choice.action),
                move.choice.measures.side,
            )
            for move in synthesis.moves
        ]

    def _list_warnings(self) -> list[str]:
        warnings, is_sequence = self.model.warnings_for(self.binding.body), len(self.script.steps) > 1
        for step, condition in self.script:
            if not condition.is_known:
                advice = (
                    f" The nearest things that it knows: {', '.join(condition.nearest)}." if condition.nearest else ""
                )
                what = repr(step.prompt[:60]) if is_sequence else "this prompt"
                warnings.append(f"The model has not learned {what} for this kind of body.{advice}")
            elif self.binding.is_fixed and condition.request and condition.request.moves_the_body:
                warnings.append(f"This rig is fixed to its base, so it cannot do all of {step.prompt[:60]!r}.")
        if is_sequence and min(step.seconds for step in self.script.steps) < BRIEFEST_STEP:
            warnings.append(f"A step of under {BRIEFEST_STEP:g} s may be over before its action shows.")
        return [*warnings, *list_unused(self.script.conditions, self.constraints.travel)]


def _is_seamless(binding: Binding, motion: Motion) -> bool:
    """Whether the last pose is the first. Joints that stay behind, such as pole targets on a root bone, count apart."""
    travels = np.arange(len(binding.links)) == binding.carrier
    for joint, leader in binding.leaders.items():
        travels[joint] |= leader != NO_PARENT and travels[leader]
    is_posed, ends = binding.is_driven | (binding.links != NO_PARENT), motion.positions[[0, -1]] / binding.unit
    first, last = (
        np.concatenate([pdist(pose[is_posed & travels]), pdist(pose[is_posed & ~travels]), pose[is_posed, 1]])
        for pose in ends
    )
    return bool(np.abs(first - last).max(initial=0) < SEAM)


def _find_returns(script: Script, timeline: Timeline, synthesis: Synthesis) -> Bools:
    """(F,) of the clip: where a hand may leave its place and come back, for a prompt or in a cycle."""
    is_prompted = np.array([each.code.any() for each in script.conditions])
    return is_prompted[np.searchsorted(timeline.starts, timeline.times, side="right") - 1] | synthesis.in_place


def _mark_pinned(binding: Binding, is_keyed: Bools, pins: Sequence[Pin]) -> Bools:
    """With each pinned joint, and those that carry it."""
    is_held = is_keyed.copy()
    for pin in pins:
        is_held[pin.frames[0] : pin.frames[1] + 1, [pin.joint, *ancestors_of(binding.links, pin.joint)]] = True
    return is_held
