"""Everything that the pages and the OAuth endpoints serve, as one app."""

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from foldergate.access.control import AccessControl
from foldergate.web import account, consent, endpoints, home, script_tokens, sign_in
from foldergate.web.console import access, clients, overview, people, trail
from foldergate.web.context import RequestContext, Web
from foldergate.web.files import routes as files
from foldergate.workspace.workspace import Workspace


def create_pages(control: AccessControl, workspace: Workspace) -> Starlette:
    routes: list[BaseRoute] = [*home.ROUTES, *sign_in.ROUTES, *account.ROUTES, *files.ROUTES]
    routes += [*overview.ROUTES, *trail.ROUTES, *clients.ROUTES, *access.ROUTES, *people.ROUTES, *script_tokens.ROUTES]
    if control.policies.settings.auth.oauth_server:
        routes += [*consent.ROUTES, *endpoints.ROUTES]
    routes.append(Mount("/static", StaticFiles(packages=[("foldergate.web", "static")])))
    app = Starlette(routes=routes, exception_handlers={404: _not_found, 405: _not_found})
    app.router.redirect_slashes = False
    app.state.web = Web(control, workspace)
    return app


async def _not_found(request: Request, error: Exception) -> Response:
    """The usual cause is a connector URL without its /mcp."""
    context, status = RequestContext(request, ""), getattr(error, "status_code", 404)
    problem = f"Nothing here answers that request. The connector URL is {context.settings.connector_url}"
    if "text/html" in request.headers.get("accept", ""):
        return context.finish(context.render("message.html", status, problem=problem))
    return JSONResponse({"error": "not_found", "error_description": problem}, status, getattr(error, "headers", None))
