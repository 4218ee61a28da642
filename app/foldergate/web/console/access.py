"""Why a person can or cannot read, write or delete a path."""

from starlette.responses import Response

from foldergate.access.policy import ACTIONS
from foldergate.access.record import CallRecord, printable
from foldergate.auth.events import audit_event
from foldergate.auth.users import caller_named, find_user
from foldergate.errors import Refusal, SetupError
from foldergate.web.account import groups_holding
from foldergate.web.console.warnings import policy_warnings
from foldergate.web.context import RequestContext, page


def _explain(context: RequestContext) -> Response:
    user, client = (context.query.get(name, "").strip() for name in ("user", "client"))
    path = context.query.get("path", "")
    if not user:
        return context.render("console/access.html", warnings=policy_warnings(context))
    context.record.paths, context.record.details = [path], {"user": user}
    audit_event(context.store, context.record)
    try:
        caller = caller_named(context.store, user, client)
        verdicts = context.run(caller, CallRecord(), lambda view: {one: view.decide(one, path) for one in ACTIONS})
    except (SetupError, Refusal) as problem:
        return context.render("console/access.html", problem=str(problem))
    return context.render(
        "console/access.html",
        caller=caller,
        is_known=find_user(context.store, user) is not None,
        groups=groups_holding(context, caller),
        verdicts={action: verdict._replace(reason=printable(verdict.reason)) for action, verdict in verdicts.items()},
    )


ROUTES = [page("GET", "/console/access", _explain, "console/explain", "admin")]
