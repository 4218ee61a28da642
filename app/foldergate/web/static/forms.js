// While a form is on its way, a second click sends nothing. The server copes without this, too.
const PATIENCE_MS = 10_000;

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (document.querySelector("form[aria-busy]")) return event.preventDefault();
  form.setAttribute("aria-busy", "true");
  // The page stays if the person stops the request, or if the answer opens another program.
  setTimeout(release, PATIENCE_MS);
});
addEventListener("pageshow", (event) => event.persisted && release());

function release() {
  document.querySelector("form[aria-busy]")?.removeAttribute("aria-busy");
}
