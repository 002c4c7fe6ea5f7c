"""Measures a finished take against what was asked for."""

from dataclasses import replace

from ..anatomy.body import Body, Plan
from ..anatomy.leg_ik import socket_heights
from ..core.arrays import Floats
from ..models.features import decode_poses
from ..models.library.evidence import OFF_COURSE, find_fault
from ..models.library.measures import Measures, angle_between
from ..models.library.signals import SIDED, find_bouts
from ..models.library.tracks import SIDE_NAMES, Tracks
from .arrangement import Move

FAINT = 0.75  # a signal that reaches this still shows
FAINT_TURN = 45.0  # degrees; a smaller turn may not raise its signal, and is judged by its angle alone
TURN_TOLERANCE = 25.0
HOVERING, RESTING = 0.52, 8  # of the height at which it stands, over so many last frames
STILL = 0.12  # hip heights; an event with no signal of its own must at least move something so far


def find_miss(body: Body, take: Floats, move: Move) -> str | None:
    """In words that follow "it". Keys and paths overrule a prompt's travel, so the caller leaves such moves out."""
    window, action, aims = take[move.start : move.stop], move.match.action, move.aims
    if not move.match.is_known or move.choice.entry.is_own or len(window) < 8:
        return None
    if move.choice.action.is_transition or action.is_transition:  # it may be on its way there, or there already
        action = move.choice.action
    if move.is_gesture or action.bones or aims.turn or aims.direction is not None or action.kind == "event":
        action = replace(action, travel=None, stays=False)
    if action.start and not action.is_transition and aims.start is not None and not aims.turn:
        window = window[len(window) // 2 :]  # it may need time to settle from what came before
    is_by_angle = action.signal == "turning" and 0 < abs(aims.turn or 0) < FAINT_TURN
    if fault := find_fault(body, window, replace(action, signal=None) if is_by_angle else action, FAINT):
        return fault
    found, tracks = Measures.of(body, window, action.signal), Tracks(body, window)
    if body.plan == Plan.FOUR_LEGS and action.end in ("seated", "lying") and _hovers(tracks, action.end):
        return "does not get down to the floor"
    if action.kind == "event" and not action.signal and action.bones != "arms" and tracks.excursion < STILL:
        return "hardly moves"
    bouts = find_bouts(tracks, action.signal, FAINT)
    if aims.side and bouts and action.signal in SIDED and max(bouts, key=lambda each: each.strength).side == -aims.side:
        return f"is not on the {SIDE_NAMES[aims.side]}"
    plain = sum(bout.is_whole(len(window)) for bout in find_bouts(tracks, action.signal) or [])
    if aims.count and bouts and action.signal != "turning" and aims.count not in range(plain, len(bouts) + 1):
        return f"happens {max(plain, 1)} times, not {aims.count}"
    if aims.turn is not None and abs(found.turn - aims.turn) > max(TURN_TOLERANCE, 0.15 * abs(aims.turn)):
        return f"turns {found.turn:.0f}°, not {aims.turn:.0f}°"
    if aims.direction is not None and (
        found.speed < 0.03 or angle_between(found.direction, aims.direction) > OFF_COURSE
    ):
        return "does not go in that direction"
    if (excluded := move.excluded) and excluded.is_known and excluded.action.signal != action.signal:
        return f"still shows {excluded.action.name!r}" if find_bouts(tracks, excluded.action.signal) else None
    return None


def find_absence(body: Body, take: Floats, move: Move) -> str | None:
    """As `find_miss`, for a move between keys, on a path or on some bones: only whether it shows at all."""
    action, window = move.match.action, take[move.start : move.stop]
    if not move.match.is_known or move.choice.entry.is_own or len(window) < 8 or action.signal == "turning":
        return None
    bouts = find_bouts(Tracks(body, window), action.signal, FAINT)
    other_side = -move.aims.side if move.is_partial and action.signal in SIDED else 0  # it is kept, and may do anything
    is_absent = bouts is not None and all(other_side and bout.side == other_side for bout in bouts)
    needs = "more time, or the whole body" if move.is_partial else "more time"
    return f"shows no sign of {action.name!r}, and may need {needs}" if is_absent else None


def _hovers(tracks: Tracks, posture: str) -> bool:
    """A posture's name is given early, to tell it from the others. An animal that is half way down has it already."""
    hips, shoulders = socket_heights(tracks.body, decode_poses(tracks.body, tracks.features[-RESTING:])).mean(axis=0)
    return bool((max(hips, shoulders) if posture == "lying" else hips) > HOVERING)
