"""One request for a page. Session, forgery check, refusals and safety headers are handled here, for every page."""

import hashlib
import hmac
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

import anyio
from anyio import from_thread, to_thread
from sqlalchemy import Row
from starlette.datastructures import ImmutableMultiDict
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from foldergate.access.caller import Caller
from foldergate.access.control import AccessControl, Call
from foldergate.access.limiter import OverLimit
from foldergate.access.record import CallRecord
from foldergate.auth import tickets
from foldergate.auth.events import log_step
from foldergate.auth.passwords import Passwords, WrongPassword
from foldergate.auth.provider import Provider
from foldergate.auth.resource import own_origins
from foldergate.auth.throttle import network_of
from foldergate.auth.tokens import ProviderUnavailable, new_secret
from foldergate.catalog.runner import Runner
from foldergate.config.policy import Limits
from foldergate.config.settings import Settings
from foldergate.errors import Denied, Outcome, Refusal
from foldergate.store.database import StoreError
from foldergate.web.rendering import templates
from foldergate.web.sealing import seal, unseal
from foldergate.web.submissions import Answer, Cookies, Submission
from foldergate.workspace.view import View
from foldergate.workspace.workspace import Workspace

# No form-action: Chromium applies it to every redirect after a post, and those lead to clients and providers.
_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, browsers would send our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATUS = {Outcome.DENIED: 403, Outcome.UNAUTHORIZED: 403, Outcome.LIMITED: 429}
_CLAIM_ATTEMPTS = 3
T = TypeVar("T")
_PAGE_LIMITS = Limits(requests_per_minute=600, concurrent_calls=6)


class Web:
    """What the pages of one worker share."""

    def __init__(self, control: AccessControl, workspace: Workspace) -> None:
        self.control = control
        self.workspace = workspace
        self.runner = Runner(workspace)
        self.store = control.store
        self.passwords = Passwords(control.store, control.counter)
        providers = control.policies.settings.auth.providers
        self.providers = {name: Provider(name, settings) for name, settings in providers.items() if settings.client_id}


class RequestContext:
    def __init__(self, request: Request, operation: str) -> None:
        self.request = request
        self.web: Web = request.app.state.web
        self.store = self.web.store
        self.policy = self.web.control.policies.current
        self.settings: Settings = self.policy.settings
        self.query = request.query_params
        self.form: ImmutableMultiDict[str, str] = ImmutableMultiDict()
        self.record = CallRecord(operation, address=request.client.host if request.client else "")
        self.user: Row[Any] | None = None
        self._cookies: Cookies = {}
        self._browser = self.cookie("session")

    @property
    def name(self) -> str:
        assert self.user is not None
        return str(self.user.name)

    @property
    def is_admin(self) -> bool:
        return self.user is not None and self.user.name in self.settings.admins

    @property
    def here(self) -> str:
        return self.here_with()

    def here_with(self, **changes: object) -> str:
        kept = [(name, text) for name, text in self.query.multi_items() if name not in changes]
        query = urlencode([*kept, *changes.items()])
        return quote(self.request.scope["path"]) + (f"?{query}" if query else "")

    @property
    def browser(self) -> str:
        """This browser's secret. It is a session only once the store knows it, and is replaced at that moment."""
        if not self._browser:
            self.become(new_secret())
        return self._browser

    def become(self, secret: str, seconds: float | None = None) -> None:
        self._browser = secret
        self.set_cookie("session", secret, seconds)

    def csrf(self) -> str:
        """Its random end tells one showing of a form from the next."""
        return f"{self._proof_of_browser()}_{secrets.token_hex(8)}"

    def _proof_of_browser(self) -> str:
        return hmac.new(self.store.key.derive("forms"), self.browser.encode(), hashlib.sha256).hexdigest()

    def cookie(self, name: str) -> str:
        return self.request.cookies.get(self._cookie_name(name), "")

    def set_cookie(self, name: str, value: str, seconds: float | None) -> None:
        self._cookies[name] = value, seconds

    def tell(self, message: str, secret: str = "") -> None:
        """Have the next page say what a form has done. `secret` is shown with it, to be copied."""
        self.set_cookie("notice", seal(self.store, self.browser, {"message": message, "secret": secret}), 60)

    def take_notice(self) -> dict[str, str] | None:
        if not (sealed := self.cookie("notice")):
            return None
        self.set_cookie("notice", "", 0)
        notice: dict[str, str] | None = unseal(self.store, self.browser, sealed)
        return notice

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        return HTMLResponse(templates.get_template(template).render(context=self, **values), status)

    def to_sign_in(self, then: str) -> Response:
        return redirect(f"/sign-in?{urlencode({'next': then})}")

    async def read(self) -> None:
        """Read the form, and refuse text that no database or header can hold."""
        if self.request.method == "POST":
            try:
                fields = (await self.request.form(max_files=0, max_fields=100)).multi_items()
            except HTTPException as error:
                raise Refusal(f"The form cannot be read: {error.detail}", "unreadable form") from None
            self.form = ImmutableMultiDict([(name, str(value)) for name, value in fields])
        if any(re.search("[\0\ud800-\udfff]", text) for _, text in self.form.multi_items() + self.query.multi_items()):
            raise Refusal("A parameter holds a NUL character or is not valid Unicode.", "unreadable form")

    async def count(self, refusal: Refusal, message: str = "") -> Refusal:
        """Record a refusal. Returns the one to answer with: a stranger who has had too many is told to slow down."""
        control, record = self.web.control, self.record
        record.user = record.user or getattr(refusal, "user", "")
        # Guesses have limits of their own. What follows goes by the user, so it would tell which names exist.
        if isinstance(refusal, WrongPassword):
            record.refuse(refusal)
            log_step(record)
            await control.audit_writer.write(record)
            return refusal
        if not record.user:
            try:
                await control.limiter.admit_anonymous(
                    network_of(record.address), self.settings.limits.anonymous_requests_per_minute
                )
            except OverLimit as over:
                refusal, message = over, ""
        record.refuse(refusal)
        if not isinstance(refusal, OverLimit):
            log_step(record, message)
        await control.audit_writer.write_refusal(record, message)
        return refusal

    async def refuse(self, refusal: Refusal, template: str = "message.html", **values: Any) -> Response:
        refusal = await self.count(refusal)
        status = 502 if isinstance(refusal, ProviderUnavailable) else _STATUS.get(refusal.outcome, 400)
        response = self.render(template, status, problem=str(refusal), **values)
        if isinstance(refusal, OverLimit):
            response.headers["Retry-After"] = str(refusal.retry_after)
        return response

    def refuse_in_thread(self, refusal: Refusal, template: str, **values: Any) -> Response:
        return from_thread.run(lambda: self.refuse(refusal, template, **values))

    def unavailable(self) -> Response:
        return self.render("message.html", 503, problem="The server cannot reach its database. Try again.")

    async def find_user(self) -> None:
        if self._browser:
            auth = self.settings.auth
            self.user = await to_thread.run_sync(tickets.holder, self.store, auth, "session", self._browser)

    @asynccontextmanager
    async def identified(self) -> AsyncIterator[None]:
        """Find the session's user, and hold them to the limits for pages."""
        await self.find_user()
        if self.user is None:
            yield
            return
        self.record.user = self.name
        # Apart from the budget of their clients, so that one that has run wild can still be revoked.
        self._bucket = bucket = await self.web.control.limiter.admit(f"pages of {self.name}", _PAGE_LIMITS)
        try:
            yield
        finally:
            bucket.running -= 1

    def run(self, caller: Caller, record: CallRecord, work: Callable[[View], T]) -> T:
        """Do `work` on the caller's view of the files, as a tool would. Call it from a handler's thread."""
        call = Call(self.policy.access(caller), record, self._bucket, cancelled=anyio.sleep_forever)
        return from_thread.run(self.web.runner.run, call, work)

    def check_not_forged(self) -> None:
        # The origins of assistants may call the API, but must not post our forms.
        is_ours = self.request.headers.get("origin", self.settings.base_url) in own_origins(self.settings)
        token = self.form.get("csrf") or self.request.headers.get("x-csrf-token", "")
        if not (is_ours and hmac.compare_digest(token.partition("_")[0].encode(), self._proof_of_browser().encode())):
            message = "This form has expired or did not come from this site. Go back, reload the page and try again."
            raise Denied(message, "forged or expired form")

    async def once(self, work: Callable[[], Awaitable[Response]]) -> Response:
        """Do the work of a posted form, unless this is a second submit. That gets the answer to the first."""
        submission, browser = Submission(self.store, self.here, self.form.multi_items()), self._browser
        for _ in range(_CLAIM_ATTEMPTS):
            # Before the check for forgery, as the first submit may have replaced the browser's secret.
            if earlier := await submission.earlier_answer(browser):
                self._cookies = earlier.cookies
                return redirect(earlier.location)
            self.check_not_forged()
            if await to_thread.run_sync(submission.claim):
                break
        else:
            raise Refusal("This form was sent already. Reload the page.", "form sent twice")
        answer = None
        try:
            response = await work()
            if (self.user or self.record.user) and "location" in response.headers:
                answer = Answer(response.headers["location"], self._cookies, [browser, self._browser])
            return response
        finally:
            with suppress(StoreError):  # the work is done, and the claim expires by itself
                await to_thread.run_sync(submission.settle, answer)

    def finish(self, response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)  # a served file comes with a stricter policy
        if self._is_secure:
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        for name, (value, seconds) in self._cookies.items():
            max_age = None if seconds is None else int(seconds)
            # Lax, since every sign-in starts with a link from another site.
            response.set_cookie(
                self._cookie_name(name), value, max_age, secure=self._is_secure, httponly=True, samesite="lax"
            )
        return response

    @property
    def _is_secure(self) -> bool:
        return self.settings.base_url.startswith("https:")

    def _cookie_name(self, name: str) -> str:
        # __Host- keeps sibling domains from planting one. Cookies ignore ports, so local servers differ by name.
        return f"__Host-foldergate-{name}" if self._is_secure else f"foldergate-{name}-{self.settings.port}"


def redirect(location: str) -> Response:
    # 303 turns a post into a GET; 307 would post the form again, to the client.
    return RedirectResponse(location, 303)
