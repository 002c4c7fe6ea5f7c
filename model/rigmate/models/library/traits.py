"""What is true of every clip of an action."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Traits:
    """
    weight      how often the action is drawn, relative to the others
    kind        "cycle" repeats or goes on steadily; "event" happens once
    travel      of a gait: "forward", "backward", "sideways" or "any"
    free        the ground does not support the body
    stays       it ends about where it began
    pace        1 for the quick form of another action, -1 for the slow one
    signal      the name of one in signals.py, which shows the action and counts it
    start, end  the name of a posture or of a set of them, in postures.py
    bones       of a gesture that can be laid over another action: "arms", "head" or "tail"
    isolated    its clips were found among other actions, so only those bones show it
    """

    name: str
    weight: float = 0.1
    kind: str = "cycle"
    travel: str | None = None
    free: bool = False
    stays: bool = False
    pace: int = 0
    signal: str | None = None
    start: str | None = None
    end: str | None = None
    bones: str | None = None
    isolated: bool = False

    @property
    def gait(self) -> str | None:
        """Of "walk and turn", the action that it turns in."""
        return self.name.removesuffix(" and turn") if self.name.endswith(" and turn") else None

    @property
    def is_transition(self) -> bool:
        return self.start != self.end
