"""An action of one rig, keyed on another as a new action."""

from collections.abc import Collection
from dataclasses import replace

from bpy.types import Context, Object

from ..client.http import Address
from ..client.messages.clips import TransferRequest
from ..client.messages.replies import Reply
from ..client.messages.requests import Request
from ..errors import RigError
from ..generate.job import GenerateJob
from ..generate.options import Fingers, Options
from ..generate.provenance import Credit, read_credits, read_examples
from ..generate.rig_snapshot import RigSnapshot
from .bone_map import corrected_pairs
from .sources import Source

METHODS = {"direct": "direct transfer", "parts": "part tokens"}


class Transfer(GenerateJob):
    def __init__(
        self,
        context: Context,
        rig: Object,
        address: Address,
        options: Options,
        source: Source,
        method: str,
        mix: tuple[Source, Collection[str]] | None = None,
    ) -> None:
        if mix and not mix[1]:
            raise RigError("Choose the parts to take from the second action.")
        self._source, self._method = source.read(context), method
        self._mix = mix and (mix[0].read(context), sorted(part.lower() for part in mix[1]))
        self._corrections = corrected_pairs(rig, source.rig) if method != "parts" else {}
        used = [source, mix[0]] if mix else [source]
        self._source_credits = [credit for each in used for credit in read_credits(each.action, each.slot)]
        self._source_examples = [name for each in used for name in read_examples(each.action, each.slot)]
        self._is_cyclic = source.action.use_cyclic
        # The source's fingers are to be followed, however the target's happen to be posed.
        self._fingers = options.fingers
        fingers = Fingers.RELAXED if options.fingers is Fingers.AUTO else options.fingers
        label = f"{source.action.name} on {rig.name}"
        super().__init__(
            context, rig, address, replace(options, fingers=fingers, label=label, origin=source.action.name)
        )

    def _request_for(self, snapshot: RigSnapshot, fps: float) -> Request:
        plain = self._options.request(snapshot.skeleton, fps)
        theirs, ours = (
            {joint.name: number for number, joint in enumerate(each.joints)}
            for each in (self._source.skeleton, snapshot.skeleton)
        )
        for name in (name for name in self._corrections.values() if name and name not in theirs):
            raise RigError(f"The bone map names '{name}', which is not one of the bones that move the source's skin.")
        for name in (name for name in self._corrections if name not in ours):
            raise RigError(f"The bone map corrects '{name}', but the rig has no such bone now. Show the map again.")
        seconds = (len(self._source.poses.positions) - 1) / fps
        return TransferRequest(
            **vars(replace(plain, seconds=seconds, loop=self._is_cyclic, model="", fingers=self._fingers.on_the_wire)),
            source=self._source,
            method=self._method,
            bone_map={ours[own]: theirs.get(other) for own, other in self._corrections.items()},
            mix=self._mix,
        )

    def _credits(self) -> list[Credit]:
        """A model's licence goes with its motion."""
        return self._source_credits

    def _examples_of(self, reply: Reply) -> list[str]:
        return self._source_examples

    def _model_of(self, reply: Reply) -> str:
        return ""

    def _describe_method(self, reply: Reply) -> str:
        return f", by {METHODS.get(reply.model, reply.model)}"
