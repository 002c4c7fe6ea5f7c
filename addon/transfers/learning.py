"""Sending a rig's own actions to be learned. The server goes on with it by itself."""

import re
import time
import unicodedata
from collections.abc import Sequence

import bpy
from bpy.types import Action, Context, Object, Scene

from ..errors import RigError, ServerError
from ..server.client import Address, Client
from ..server.clips import Lesson, Syllabus
from ..server.messages import MOST_JOINT_POSES
from ..stored import MODELS
from ..takes.credits import read_credits
from ..takes.run import Errand, Outcome
from .sources import Source, fitting_slots

POLL_SECONDS = 0.5


def actions_of(rig: Object) -> list[Action]:
    return [action for action in bpy.data.actions if fitting_slots(rig, action)]


def is_chosen(action: Action) -> bool:
    """At first, all but those that a model has made."""
    return bool(action.get("rigmate_learned", MODELS not in action))


def model_name_for(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")[:64] or "creature"


class Learning(Errand[Syllabus]):
    def __init__(
        self, context: Context, rig: Object, actions: Sequence[Action], name: str, address: Address, waits: bool
    ) -> None:
        """With `waits`, it is answered only once the model is there."""
        if not actions:
            raise RigError(f"Choose at least one action of '{rig.name}' to learn from.")
        sources = [Source.of(rig, action) for action in actions]
        for source in sources:
            if any(credit.non_commercial for credit in read_credits(source.action, source.slot)):
                raise RigError(f"'{source.action.name}' was made with a non-commercial model. Leave it out.")
        lessons = [Lesson(each.action.name, each.action.rigmate_prompt, each.read(context)) for each in sources]
        if sum(each.clip.poses.positions.size // 3 for each in lessons) > MOST_JOINT_POSES:
            raise RigError("That is too much animation to send at once. Choose fewer actions.")
        self._name, self._waits = name, waits

        def work(client: Client) -> Syllabus:
            syllabus = client.start_learning(name, lessons)
            while waits and (model := client.catalogue().find(name)) and model.learning:
                if model.learning.error:
                    raise ServerError(model.learning.error)
                time.sleep(POLL_SECONDS)
            return syllabus

        super().__init__(address, "Sending the actions", work)

    def finish(self, scene: Scene) -> Outcome:
        syllabus = self.answer.result()
        prompts = ", ".join(f'"{prompt}"' for prompt in syllabus.prompts)
        if self._waits:
            return Outcome(f"{self._name} has learned {prompts}.", syllabus.warnings)
        return Outcome(f"Learning {prompts}. Then choose {self._name} in the Model menu.", syllabus.warnings)
