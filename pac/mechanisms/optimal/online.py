"""Decide a closing window: plan all that is in sight, and commit what cannot wait."""

from dataclasses import replace
from functools import partial

from pac.matching.view import View
from pac.mechanisms.optimal.effort import Effort
from pac.mechanisms.optimal.planner import plan_scene
from pac.mechanisms.optimal.rulebook import Rulebook
from pac.mechanisms.optimal.rules import Rule
from pac.mechanisms.optimal.scene import Plan, Scene
from pac.mechanisms.optimal.terms import Terms
from pac.mechanisms.optimal.unlisted import late_drops
from pac.mechanisms.sight import within_sight
from pac.model.plugin import Edit, Step, edited
from pac.model.work import Meter, TooMuchWorkError


def decide_window(step: Step, terms: Terms, effort: Effort) -> Edit:
    seen = within_sight(step, terms.policy)
    try:
        with Meter(effort.listing(len(seen.open))):
            if terms.policy.counts_events:
                plans = [_recut(seen, terms, effort, shifts=shifts) for shifts in (False, True)]
                at = max(plans, key=partial(_utility, View(terms.policy, seen)))
                if (
                    seen is not step
                    and step.position + len(edited(seen.open, at)) < step.window.stop
                ):
                    # So much was dropped that events from out of sight enter the window.
                    raise TooMuchWorkError
            else:
                at = _urgent_edits(seen, terms, effort, shifts=True)
    except TooMuchWorkError:
        at = late_drops(step, terms.policy)
    return Edit(at=at, conflicts=1)


def _urgent_edits(step: Step, terms: Terms, effort: Effort, *, shifts: bool) -> Plan:
    """Of the best plan for a step, the edits without which a rule would be broken for good."""
    placed = enumerate(step.past + step.open, step.position - len(step.past))
    places = {event.id: place for place, event in placed if event.type in terms.policy.types}
    events = sorted(event for event in step.past + step.open if event.id in places)
    by_count = [places[event.id] for event in events] if terms.policy.counts_events else []
    scene = Scene.of(events, step, terms, places=by_count, shifts=shifts)
    book, home = Rulebook(scene), scene.leeways.home
    rules = book.at_home()
    best = plan_scene(book, rules, effort, bounded=False).plan
    plan: Plan = {e: events[e].time for e in scene.free if events[e].time != home[e]}

    def can_wait(rule: Rule) -> bool:
        at = [by_count[e] if by_count else plan.get(e, home[e]) or 0 for e in rule.events]
        return rule.private and max(at) >= step.window.stop

    while adopted := {
        event: best.get(event, home[event])
        for rule in book.audit(plan, rules)[1]
        if not can_wait(rule)
        for event in rule.events
        if plan.get(event, home[event]) != best.get(event, home[event])
    }:
        plan |= adopted
    return {events[e].id: time for e, time in plan.items() if time != events[e].time}


def _recut(step: Step, terms: Terms, effort: Effort, *, shifts: bool) -> Plan:
    """An edit re-cuts count windows, so drop more until they hold no hard match as they fall."""
    at = _urgent_edits(step, terms, effort, shifts=shifts)
    while any(match.pattern.hard for match in View(terms.policy, step, at).conflicts):
        after = replace(step, open=tuple(edited(step.open, at)))
        at |= _urgent_edits(after, terms, effort, shifts=False)
    return at


def _utility(before: View, at: Plan) -> float:
    after, wanted = View(before.policy, before.step, at), set(before.public)
    worth = sum(m.pattern.weight * (1 if m in wanted else -1) for m in after.public)
    return worth - sum(map(after.price, after.conflicts))
