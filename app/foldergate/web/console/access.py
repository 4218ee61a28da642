"""Why a person can or cannot read, write or delete a path; and who can."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Row, select
from starlette.responses import Response

from foldergate.access.caller import Caller
from foldergate.access.mistakes import named_users
from foldergate.access.patterns import PathPatterns, folded, plain
from foldergate.access.people import for_anybody
from foldergate.access.policy import ACTIONS
from foldergate.access.record import CallRecord, printable
from foldergate.auth.events import audit_event
from foldergate.auth.users import caller_of, find_user, groups_holding, lapse, obstacle
from foldergate.config.policy import Action, Rule
from foldergate.errors import Refusal
from foldergate.store.tables.identity import users
from foldergate.web.console.paging import SIZE, Paging
from foldergate.web.console.people import no_such_user
from foldergate.web.console.warnings import policy_warnings
from foldergate.web.context import RequestContext
from foldergate.web.places import is_missing
from foldergate.web.routing import page
from foldergate.workspace.view import View


class Verdict(NamedTuple):
    answer: str  # "allowed", "partly", "denied" or "not found"
    reason: str


class Reach(NamedTuple):
    """What one person's real calls on one path would get."""

    caller: Caller
    is_known: bool
    verdicts: dict[Action, Verdict]


def _explain(context: RequestContext) -> Response:
    name, path = context.query.get("user", "").strip(), context.query.get("path", "")
    values: dict[str, Any] = {"warnings": policy_warnings(context)}
    if name or "path" in context.query:
        context.record.paths = [path]
        context.record.details = {"user": name} if name else {}
        audit_event(context.store, context.record)
        try:
            values |= _about_one(context, name, path) if name else _about_everybody(context, path)
        except Refusal as problem:
            values["problem"] = str(problem)
    return context.render("console/access.html", **values)


def _about_one(context: RequestContext, name: str, path: str) -> dict[str, Any]:
    user, auth = find_user(context.store, name), context.settings.auth
    reach = _reach(context, name, user, path)
    return {
        "reach": reach,
        "groups": groups_holding(context.settings.groups, name, reach.caller.groups),
        "unknown": no_such_user(context, name) if user is None else None,
        "only_outside": user is not None and lapse(user, auth) and not obstacle(user, auth),
    }


def _about_everybody(context: RequestContext, path: str) -> dict[str, Any]:
    paging = Paging(context)
    found = itertools.islice(_those_with_access(context, path), paging.offset, paging.offset + SIZE + 1)
    return {"everybody": paging.cut(list(found)), "paging": paging, "rules": list(_rules_on(context, path))}


def _those_with_access(context: RequestContext, path: str) -> Iterator[Reach]:
    """Of the users, and of the people whom the configuration names before they have signed in."""
    with context.store.read() as connection:
        known = {user.name: user for user in connection.execute(select(users))}
    for name in sorted(known.keys() | {name for _, name in named_users(context.settings)}):
        reach = _reach(context, name, known.get(name), path)
        if any(verdict.answer != "denied" for verdict in reach.verdicts.values()):
            yield reach


def _reach(context: RequestContext, name: str, user: Row[Any] | None, path: str) -> Reach:
    caller = caller_of(name, user, context.query.get("client", "").strip())
    if user is not None and (reason := obstacle(user, context.settings.auth)):
        return Reach(caller, True, dict.fromkeys(ACTIONS, Verdict("denied", reason)))
    verdicts = context.run(caller, CallRecord(), lambda view: {one: _verdict(view, one, path) for one in ACTIONS})
    return Reach(caller, user is not None, verdicts)


def _verdict(view: View, action: Action, path: str) -> Verdict:
    decision = view.decide(action, path)
    reason = printable(decision.reason)
    if not decision.is_allowed:
        return Verdict("denied", reason)
    if decision.is_only_the_way:
        return Verdict("partly", reason) if action == "read" else Verdict("denied", f"no rule allows {action}")
    if not is_missing(view, path):
        return Verdict("allowed", reason)
    if action == "write":
        return Verdict("allowed", f"{reason}; nothing is there yet, so it would be made")
    return Verdict("not found", f"nothing is at this path; otherwise {reason}")


def _rules_on(context: RequestContext, path: str) -> Iterator[tuple[int, Rule, bool]]:
    """The rules that cover the path, or could cover something under it, and which of the two."""
    path = "/".join(name for name in path.split("/") if name not in ("", "."))
    for number, rule in context.policy.rules.items():
        patterns = PathPatterns(((one, one) for one in for_anybody(rule.paths)), folded if rule.deny else plain)
        if rule.paths and patterns.may_cover_below(path):
            yield number, rule, patterns.covering(path) is not None


ROUTES = [page("GET", "/console/access", _explain, "console/explain", "admin")]
