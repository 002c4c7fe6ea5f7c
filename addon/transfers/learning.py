"""Sending a rig's own actions to be learned. The server goes on with it by itself."""

import re
import time
import unicodedata
from collections.abc import Sequence
from concurrent.futures import Future

import bpy
from bpy.types import Action, Context, Object, Scene

from ..client.http import Address, Client
from ..client.jobs import change_model
from ..client.messages.clips import LearningPlan, Lesson
from ..client.messages.requests import MOST_JOINT_POSES
from ..errors import RigError, ServerError
from ..generate.base_job import Outcome, ServerCall
from ..generate.provenance import read_credits
from ..stored import MODELS, caption_field
from .sources import Source, fitting_slots, own_slots, rigs_in_scenes

POLL_SECONDS = 0.5


def actions_of(rig: Object) -> list[Action]:
    """Rigs often share their bones' names, so an action that is known to be another's is left out."""
    others = [each for each in rigs_in_scenes() if each != rig]
    fitting = (action for action in bpy.data.actions if fitting_slots(rig, action))
    return [each for each in fitting if own_slots(rig, each) or not any(own_slots(other, each) for other in others)]


def is_chosen(action: Action) -> bool:
    """At first, all but those that a model has made."""
    return bool(action.get("rigmate_learned", MODELS not in action))


def is_model_labelled(action: Action) -> bool:
    """Whether its prompt is that of a caption which was accepted."""
    return bool(action.rigmate_prompt) and action.rigmate_prompt == caption_field(action, "prompt")


def model_name_for(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return re.sub(r"[^a-z0-9_]+", "-", plain).strip("-_")[:64] or "creature"


class LearningJob(ServerCall[LearningPlan]):
    def __init__(
        self, context: Context, rig: Object, actions: Sequence[Action], name: str, address: Address, waits: bool
    ) -> None:
        """With `waits`, it is answered only once the model is there."""
        chosen = [Source.of(rig, action) for action in actions]
        self._notes = [f"Left out '{each.action.name}': a single pose." for each in chosen if len(each.frames) < 2]
        if not (sources := [each for each in chosen if len(each.frames) > 1]):
            raise RigError(f"Choose at least one action of '{rig.name}' that moves, to learn from.")
        for source in sources:
            if any(credit.non_commercial for credit in read_credits(source.action, source.slot)):
                raise RigError(f"'{source.action.name}' was made with a non-commercial model. Leave it out.")
        lessons, snapshot = [], None
        for source in sources:
            clip, snapshot = source.read_as(context, snapshot)
            lessons.append(Lesson(source.action.name, source.action.rigmate_prompt, clip))
        self._notes += [
            f"The prompt of '{each.action.name}' is model-labelled."
            for each in sources
            if is_model_labelled(each.action)
        ]
        if sum(each.clip.poses.positions.size // 3 for each in lessons) > MOST_JOINT_POSES:
            raise RigError("That is too much animation to send at once. Choose fewer actions.")
        self._name, self._waits = name, waits

        def work(client: Client) -> LearningPlan:
            plan = client.start_learning(name, lessons)
            if waits:
                _wait_for(client, name)
            return plan

        super().__init__(address, "Sending the actions", work)
        self._address = address

    def abandon(self) -> None:
        def stop(answer: Future[LearningPlan]) -> None:
            if not answer.exception():
                change_model(self._address, Client.stop_learning, self._name)

        self.answer.add_done_callback(stop)

    def finish(self, scene: Scene) -> Outcome:
        plan = self.answer.result()
        prompts = ", ".join(f'"{prompt}"' for prompt in plan.prompts)
        warnings = self._notes + plan.warnings
        if self._waits:
            return Outcome(f"{self._name} has learned {prompts}.", warnings)
        return Outcome(f"Learning {prompts}. Then choose {self._name} in the Model menu.", warnings)


def _wait_for(client: Client, name: str) -> None:
    while (model := client.catalogue().find(name)) and model.is_learning:
        time.sleep(POLL_SECONDS)
    if not (model and model.is_installed):
        raise ServerError((model and model.learning and model.learning.error) or "Learning was stopped.")
