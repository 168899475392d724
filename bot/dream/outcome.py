"""Putting a plan through the guards, and what comes of it: the new files, the figures and the record."""

from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from bot.core.i18n import _
from bot.core.text import one_line
from bot.dream import lesson_review
from bot.dream.dreamers import builtin
from bot.dream.edits import index_upkeep, reflection
from bot.dream.edits.draft import HOLD_ABOVE, Change, Draft
from bot.dream.edits.guards import Guards
from bot.dream.gather.material import Material
from bot.dream.plan import Edit, Plan, Reflection
from storage.dreams import Dream, DreamStatus
from storage.people import Persona


@dataclass
class Outcome:
    """A worked-out dream that is not yet applied: its draft, its reflection, and the edits left out."""

    material: Material
    dreamer: str
    draft: Draft
    reflection: Reflection
    occasions: set[tuple[str, str]]
    left_out: list[str]
    accepted: int  # of the dreamer's own edits
    notes: list[str] = field(default_factory=list)
    offers: list[Change] = field(default_factory=list)
    review: lesson_review.Review = field(default_factory=lesson_review.Review)

    @property
    def is_held(self) -> bool:
        """Whether the dream waits for the owner, because it is large or has read imported history."""
        is_large = self.draft.change > HOLD_ABOVE or self.draft.adds_too_much
        return is_large or (self.material.has_history and bool(self.draft.changes or self.offers))


@dataclass
class Dreamt:
    """The result of one persona's turn to dream."""

    persona: Persona
    status: DreamStatus | Literal["skipped", "preview"]
    number: int = 0
    facts: dict[str, Any] = field(default_factory=dict)
    dream_id: int | None = None
    diff: str = ""

    @classmethod
    def of(cls, persona: Persona, dream: Dream) -> "Dreamt":
        return cls(persona, dream.status, dream.number, dream.facts, dream.id)


def only_previews(persona: Persona) -> bool:
    """Return whether the persona's dreams may only preview, since its workspace is not approved."""
    return bool(persona.workspace and not persona.workspace_approved)


def work_out(
    material: Material, dreamer: str = "builtin", plan: Plan | None = None, shown: Container[str] = ()
) -> Outcome:
    """Put a plan through the guards, and return the outcome. Without a plan this is the built-in dream.

    The plan's reflection may rest only on the sources that were `shown`, if those are given.
    """
    guards = Guards(material)
    outcome = _planned(guards, dreamer, plan, shown) if plan else _built_in(guards, dreamer)
    index_upkeep.add_missing(guards.draft, material.core_allowance)
    for edit in index_upkeep.edits(guards.draft, material.owner):
        guards.attempt(edit)
    guards.draft.lift_other_marks()
    outcome.reflection = reflection.without_secrets(outcome.reflection)
    if index_upkeep.is_over(guards.draft):
        outcome.notes.append(
            _("MEMORY.md is still too long. A dream does not move tables or code: move them to a topic file.")
        )
    return outcome


def _planned(guards: Guards, dreamer: str, plan: Plan, shown: Container[str]) -> Outcome:
    material = guards.material
    left_out = [f"{_label(n, edit)}: {why}" for n, edit in enumerate(plan.edits, 1) if (why := guards.attempt(edit))]
    accepted = len(guards.draft.changes)
    for edit in (each for each in plan.edits if each.op == "supersede"):
        guards.attempt(
            edit.model_copy(update={"op": "add"})
        )  # If the `supersede` was left out, its new entry may still be added beside the old one.
    builtin.confirm_marks(guards, only_todays=True)
    read = replace(material, sources=[each for each in material.sources if not shown or each.id in shown])
    grounded, unfounded = reflection.grounded(plan.reflection, read)
    review = lesson_review.checked(guards, plan)
    left_out += review.left_out + unfounded
    return Outcome(material, dreamer, guards.draft, grounded, set(), left_out, accepted, review=review)


def _built_in(guards: Guards, dreamer: str) -> Outcome:
    material = guards.material
    reading = builtin.Reading(guards, material.sources)
    builtin.confirm_marks(guards)
    builtin.propose(guards, reading)
    outcome = Outcome(material, dreamer, guards.draft, builtin.reflect(material, reading), reading.occasions(), [], 0)
    outcome.offers = builtin.offers(guards, reading)
    if over := sum(each.is_plain for each in reading.unsure):
        outcome.notes.append(
            _(
                "Over one night's limit, and left to be offered or found by `tavernkeep recall QUERY`: {count}.",
                count=over,
            )
        )
    return outcome


def _label(number: int, edit: Edit) -> str:
    # The label omits the edit's text, because the edit may have been left out for holding a secret.
    return f"#{number} {edit.op} {one_line(edit.file, 60)}"
