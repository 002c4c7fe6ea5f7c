"""One pass from prompts and keys to a take on the rig."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy.spatial.distance import pdist

from ...anatomy.binding import Binding
from ...anatomy.body import BodyMotion
from ...anatomy.report import Understanding, describe
from ...anatomy.tree import NO_PARENT
from ...cleanup.collider import Collider
from ...cleanup.root_motion import extract_ground_path, fix_base, match_turn
from ...core.arrays import UP, Bools
from ...core.constraints import Constraints, check_size
from ...core.directing import Pin
from ...core.motion import GroundPath, Motion
from ...core.progress import Progress
from ...core.skeleton import ancestors_of
from ...directing.footsteps import find_stances, join_stances
from ...directing.terrain import Terrain
from ...directing.walls import Collision
from ...models.base import Model
from ...models.sampling.conditioning import TextCondition
from ...models.sampling.known_motion import FAINT, KnownMotion
from ..root_bone import carry_root, find_skinned_root
from .hands import Acted
from .holds import find_holds
from .keyed_ground import KeyedGround
from .keyframes import Keyframes, apply_keyframes, build_known_motion, find_given_slides
from .numbers import list_unused
from .placing import Placer
from .routing import Router
from .script import Script
from .steps import count_frames
from .styling import Style, Styler
from .synthesis import Synthesis, Synthesizer
from .targets import Aimer
from .timeline import Timeline

BRIEFEST_STEP = 0.8  # seconds
SEAM = 0.01  # hip heights


@dataclass(frozen=True)
class Take:
    motion: Motion
    seed: int
    model: str
    warnings: tuple[str, ...]
    path: GroundPath
    understanding: Understanding
    examples: tuple[str, ...] = ()  # the stored clips that the network was given
    video_range: tuple[float, float] | None = None  # the seconds of a video's file that its first and last frames show
    loop: bool = False  # its last pose is its first, as the options or the prompt asked


@dataclass(frozen=True, eq=False)
class _Draft:
    """A body's motion on its ground, before pins and looks; and what made it."""

    motion: BodyMotion
    constraints: Constraints  # those that begin within it
    known: KnownMotion
    is_keyed: Bools  # (F, J)
    holds: list[Pin]
    router: Router
    synthesis: Synthesis
    styler: Styler
    placer: Placer
    avoidable: Collision | None  # a wall that it goes through, and could stop before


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
        draft = self._make_draft(keyframes, progress)
        if draft.avoidable:  # this try reports no share of its own, or the progress would run backwards
            draft = self._make_draft(keyframes, lambda stage, _: progress(stage, 1.0), draft.avoidable)
        binding, styler, known = self.binding, draft.styler, draft.known
        aimer = Aimer(binding, draft.constraints, self.fps, draft.is_keyed, draft.placer.down)
        motion = aimer.aim(
            draft.motion, draft.holds, lambda each: self._meet_keys(styler.pose_rig(each), keyframes, known)
        )
        path, root = self._trace_path(draft, motion), find_skinned_root(binding)
        on_rig = self._meet_keys(carry_root(binding, styler.put_on_rig(motion), path, root), keyframes, known)
        aimer.check_pins(on_rig)

        understanding, synthesis = describe(binding), draft.synthesis
        warnings = [*understanding.warnings, *self._list_warnings(), *draft.router.warnings]
        warnings += [*self._check_ends(draft, on_rig), *synthesis.warnings, *draft.placer.warnings]
        warnings += [*aimer.warnings, *self.model.warnings]
        examples, loop = synthesis.examples, self.constraints.loop
        return Take(on_rig, self.seed, self.model.name, tuple(warnings), path, understanding, examples, loop=loop)

    def _make_draft(self, keyframes: Keyframes, progress: Progress, avoided: Collision | None = None) -> _Draft:
        binding, terrain, collider = self.binding, self._terrain, self._collider
        router = Router(self.model, binding, self.constraints, terrain, self.encode, self.fps, self.seed)
        script, timeline, known = router.route(self.script, partial(self._lay_out, keyframes), avoided)
        constraints = self.constraints.until(len(timeline.times))
        keys = KeyedGround.of(collider, known, terrain, timeline.rate)
        synthesizer = Synthesizer(self.model, collider, script.conditions, timeline, self.seed, constraints.travel)
        synthesis = synthesizer.synthesize(keys.level, progress)

        is_keyed = np.zeros((len(timeline.times), len(binding.links)), bool)
        is_keyed[keyframes.frames] = keyframes.is_keyed
        may_return = _find_returns(script, timeline, synthesis)
        holds = [] if constraints.variation else find_holds(binding, keyframes, may_return)
        is_held = _mark_pinned(binding, is_keyed, [*constraints.pins, *holds])
        actions = _list_actions(script, synthesis, timeline)
        slides = find_given_slides(binding, keyframes, constraints, len(is_keyed))
        styler = Styler(binding, self._style, self.fps, constraints.loop, is_held, actions, slides)
        motion = styler.adjust_body(synthesis.motion)
        motion = fix_base(binding.body, motion) if binding.is_fixed else motion

        down = np.zeros((len(motion), len(binding.body.legs)), bool)
        if (terrain or constraints.seat or constraints.pins or holds) and not synthesis.is_free:
            down = find_stances(collider, motion.translate(-synthesis.floor * UP), self.fps)
        motion, placer = self._place(motion, synthesis, keys, timeline, is_keyed.any(axis=1), down)
        collision = placer.collision
        avoidable = collision if collision and router.can_avoid(collision, script, known) else None
        return _Draft(motion, constraints, known, is_keyed, holds, router, synthesis, styler, placer, avoidable)

    def _place(
        self,
        motion: BodyMotion,
        synthesis: Synthesis,
        keys: KeyedGround,
        timeline: Timeline,
        has_key: Bools,
        down: Bools,
    ) -> tuple[BodyMotion, Placer]:
        """On the ground and the seat, if there are any."""
        seat, known, nearest = self.constraints.seat, keys.given, timeline.times.round().astype(int)
        keyed = known.pose_mask[nearest] & has_key[:, None]
        feet = keys.measure_rises(nearest, keyed) + synthesis.floor
        down = join_stances(self.binding.body, motion, down) if self._terrain and has_key.any() else down
        sits = any("seated" in (move.match.action.start, move.match.action.end) for move in synthesis.moves)
        placer = Placer(self.binding, self._collider, self.fps, down, feet, synthesis.floor, synthesis.is_free, sits)
        if not (self._terrain or seat):
            return motion, placer
        may_slow = not (known.root_mask.any() or any(move.aims.speed for move in synthesis.moves))
        start = keys.start if self._line_height is None or has_key.any() else self._line_height
        placed = placer.place(motion, self._terrain, seat, start, may_slow)
        restored = keys.restore(placed, motion, nearest, keyed, down)
        return restored if seat else placer.finish_feet(restored, motion), placer  # feet may be tucked under a seat

    def _trace_path(self, draft: _Draft, motion: BodyMotion) -> GroundPath:
        travel = extract_ground_path(motion, self.fps, self.constraints.loop)
        is_turned = self.constraints.travel.turn is not None or any(move.aims.turn for move in draft.synthesis.moves)
        headings = match_turn(travel.heading, motion) if is_turned else travel.heading
        return GroundPath(self.binding.to_rig_space(travel.ground + draft.placer.levels[:, None] * UP), headings)

    def _check_ends(self, draft: _Draft, on_rig: Motion) -> list[str]:
        """Warnings about targets that lie beyond the take's end, and about a loop's seam."""
        warnings = []
        used, asked = (len(each.pins) + len(each.look_at) for each in (draft.constraints, self.constraints))
        if used < asked:
            warnings.append("A pin or a look begins after the path has ended, so it is not used.")
        if self.constraints.loop and not _is_seamless(self.binding, on_rig):
            what = "keys" if draft.is_keyed[[0, -1]].any() or not used else "targets"
            warnings.append(f"The {what} on the first and last frames differ, so the loop has a seam.")
        return warnings

    @property
    def _style(self) -> Style:
        """What a variation keeps of its source has been finished already."""
        if not (variation := self.constraints.variation):
            return self.style
        return replace(
            self.style, overlap=self.style.overlap * variation.strength, clears_arms=variation.strength > FAINT
        )

    @cached_property
    def _collider(self) -> Collider:
        return Collider.of_rig(self.binding)

    @cached_property
    def _terrain(self) -> Terrain | None:
        if not (ground := self.constraints.ground):
            return None
        terrain = Terrain.of(self.binding.to_body_space(ground.vertices), ground.triangles)
        return terrain.allow_for_soles(-self._collider.skin_floor, starts_at_rest=self._line_height is None)

    @cached_property
    def _line_height(self) -> float | None:
        """Of a line to follow, where it begins. The body starts there, and not where it rests."""
        path = self.constraints.path
        is_a_line = path and len(path.points) > 1 and not self.constraints.seat
        return float(self.binding.to_body_space(path.points[0])[1]) if path and is_a_line else None

    def _lay_out(self, keyframes: Keyframes, script: Script) -> tuple[Timeline, KnownMotion]:
        frames = max(count_frames(script.steps, self.fps), len(keyframes.frames) + bool(self.constraints.path))
        check_size(len(self.binding.links), frames)  # a path at its own pace sets the length only now
        rates = [self.model.fps * condition.tempo for condition in script.conditions]
        shares = [step.seconds for step in script.steps]
        timeline = Timeline.of(frames, shares, rates, self.fps, keyframes.frames, self.constraints.loop)
        return timeline, build_known_motion(self.binding, keyframes, self.constraints, timeline)

    def _meet_keys(self, on_rig: Motion, keyframes: Keyframes, known: KnownMotion) -> Motion:
        binding = self.binding
        if variation := self.constraints.variation:
            is_root = (binding.links == NO_PARENT) & known.in_place | (np.arange(len(binding.links)) == binding.carrier)
            on_rig = apply_keyframes(
                binding, on_rig, Keyframes.of_motion(variation.motion, ~binding.is_driven & ~is_root)
            )
        return apply_keyframes(binding, on_rig, keyframes, self.constraints.loop)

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
        if is_sequence and any(step.seconds < BRIEFEST_STEP and step.prompt.strip() for step in self.script.steps):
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


def _list_actions(script: Script, synthesis: Synthesis, timeline: Timeline) -> list[Acted]:
    if not synthesis.moves:
        spans = pairwise(map(timeline.to_clip, [*timeline.starts, timeline.frames]))
        return [Acted(*span, step.prompt) for span, step in zip(spans, script.steps, strict=True)]
    return [
        Acted(
            timeline.to_clip(move.start),
            timeline.to_clip(move.stop),
            move.match.phrase,
            move.choice.action.name,
            move.choice.measures.side,
        )
        for move in synthesis.moves
    ]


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
