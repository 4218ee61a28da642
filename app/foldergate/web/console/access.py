"""Why a person can or cannot read, write or delete a path."""

from starlette.responses import Response

from foldergate.access.policy import ACTIONS
from foldergate.access.record import CallRecord, printable
from foldergate.auth.trail import record_alone
from foldergate.auth.users import caller_named, find_user
from foldergate.errors import Refusal, SetupError
from foldergate.web.account import groups_holding
from foldergate.web.console.warnings import policy_warnings
from foldergate.web.visit import Visit, page
from foldergate.workspace.explain import explain
from foldergate.workspace.view import View


def _explain(visit: Visit) -> Response:
    user, client = (visit.query.get(name, "").strip() for name in ("user", "client"))
    path = visit.query.get("path", "")
    if not user:
        return visit.render("console/access.html", warnings=policy_warnings(visit))
    visit.record.paths, visit.record.details = [path], {"user": user}
    record_alone(visit.store, visit.record)
    try:
        caller = caller_named(visit.store, user, client)
        view = View(visit.web.workspace, visit.policy.access(caller), CallRecord())
        verdicts = {action: explain(view, action, path) for action in ACTIONS}
    except (SetupError, Refusal) as problem:
        return visit.render("console/access.html", problem=str(problem))
    return visit.render(
        "console/access.html",
        caller=caller,
        is_known=find_user(visit.store, user) is not None,
        groups=groups_holding(visit, caller),
        verdicts={action: verdict._replace(reason=printable(verdict.reason)) for action, verdict in verdicts.items()},
    )


ROUTES = [page("GET", "/console/access", _explain, "console/explain", "admin")]
