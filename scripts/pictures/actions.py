"""Draw stick-figure contact sheets of the actions that training draws most often, on held-out rigs."""

from collections import Counter

import rigmate
from rigmate.formats import read_rig
from rigmate.formats.disk import make_folder
from rigmate.formats.preview import contact_sheet
from rigmate.training.data.captions import phrases_of
from rigmate.training.data.catalogue import Action, Catalogue
from rigmate.training.data.sources import ClipEntry, list_entries

from ..run import announce
from .common import held_out_rigs, review_parser, run

ROWS, COLUMNS = 8, 12
SECONDS = 2.0
ENOUGH_CLIPS = 4
GROUPS = {"human": ("biped", "mannequiny", 64), "quadruped": ("quadruped", "Fox", 16)}  # morphology, rig, actions


def commonest_actions(sources: list[ClipEntry], morphology: str, catalogue: Catalogue) -> list[Action]:
    """Distinct ones: a mirror image counts for its twin, and gaits that only add a turn or a stop are passed over."""
    trained = (source for source in sources if source.morphology == morphology and not source.held_out)
    actions = (catalogue.classify(source.caption, morphology) for source in trained)
    counts = Counter(action.name.replace("right", "left") for action in actions if action and action.match)
    ranked = sorted(counts, key=lambda name: -catalogue.actions[name].weight * min(counts[name], ENOUGH_CLIPS) ** 0.5)
    names = (name for name in ranked if not name.startswith(("walk and", "walk veer", "run and")))
    return [catalogue.actions[name] for name in names if name.removesuffix(" left") not in counts.keys() - {name}]


def prompt_for(action: Action, catalogue: Catalogue) -> str:
    """Its first wording that no action of another name claims: "runs" would not ask for a gallop."""
    others = (other for other in catalogue.actions.values() if other != action)
    taken = {f"{third} {rest}" for other in others for _, third, _, rest in phrases_of(other)}
    own = (
        wording.strip()
        for base, third, _, rest in phrases_of(action)
        if (wording := f"{third} {rest}") not in taken or f"{base} {rest}".strip() == action.name
    )
    return next(own, action.name)


def main() -> None:
    parser = review_parser("actions", __doc__)
    for group, (_, rig, count) in GROUPS.items():
        parser.add_argument(f"--{group}-rig", default=rig, metavar="NAME", help="a held-out rig (default: %(default)s)")
        parser.add_argument(f"--{group}-actions", default=count, type=int, metavar="N", help="default: %(default)s")
    parser.add_argument("--only", nargs="+", metavar="ACTION", help="draw just these of them")
    options = parser.parse_args()
    sources, catalogue, work = list_entries(options.corpus), Catalogue(), []
    for group, (morphology, _, _) in GROUPS.items():
        if (count := getattr(options, f"{group}_actions")) < 0:
            parser.error(f"--{group}-actions must not be negative")
        actions = commonest_actions(sources, morphology, catalogue)[:count]
        if actions := [action for action in actions if not options.only or action.name in options.only]:
            work.append((group, held_out_rigs(sources, [getattr(options, f"{group}_rig")])[0].path, actions))
    if missing := set(options.only or ()) - {action.name for *_, actions in work for action in actions}:
        parser.error(f"{min(missing)!r} is not among the commonest actions")
    if not work:
        parser.error(f"there is nothing to draw: no known action in {options.corpus}, or none asked for")
    make_folder(options.output)

    model = rigmate.load_model(options.model)
    for group, path, actions in work:
        skeleton = read_rig(path).skeleton
        for first in range(0, len(actions), ROWS):
            rows = []
            for number, action in enumerate(actions[first : first + ROWS], first + 1):
                prompt = prompt_for(action, catalogue)
                take = rigmate.generate(model, skeleton, prompt, seconds=SECONDS, seed=options.seed)
                label = " ".join([f"{number}. {action.name}: “{prompt}” on {path.stem}.", *take.warnings])
                rows.append((label, skeleton, take.motion))
            contact_sheet(rows, COLUMNS).save(sheet := options.output / f"{group}-{first // ROWS + 1}.png")
            announce(f"Wrote {sheet}")


if __name__ == "__main__":
    run(main)
