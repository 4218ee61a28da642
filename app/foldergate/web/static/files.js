// Brings the marked lines to the middle of the window, and uploads files with their progress.
document.querySelector(".marked")?.scrollIntoView({ block: "center" });

const input = document.querySelector("#upload");
// One upload at a time, so that many files stay within the limit on concurrent calls.
let queue = Promise.resolve();

if (input) {
  const choose = document.querySelector("#choose");
  choose.hidden = false;
  choose.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    [...input.files].forEach((file) => add(file));
    input.value = "";
  });
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    document.body.classList.remove("dropping");
    for (const item of event.dataTransfer.items) {
      if (item.kind !== "file") continue;
      event.preventDefault();
      add(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
    }
  });
  addEventListener("beforeunload", (event) => document.querySelector(".busy") && event.preventDefault());
}

function add(file, isFolder = false) {
  const row = document.querySelector("#upload-row").content.firstElementChild.cloneNode(true);
  const list = document.querySelector("#uploads");
  row.querySelector("strong").textContent = file.name;
  list.append(row);
  list.hidden = false;
  if (isFolder) report(row, "failed", "This is a folder. Drop the files in it.");
  else if (file.size > Number(input.dataset.limit)) report(row, "failed", `It is over the limit of ${input.dataset.limitText}.`);
  else enqueue(row, file, { "If-None-Match": "*" });
}

function enqueue(row, file, condition) {
  report(row, "busy", "Waiting");
  queue = queue.then(() => send(row, file, condition)).then((answer) => conclude(row, file, answer));
}

function send(row, file, condition) {
  return new Promise((resolve) => {
    // fetch() cannot report how much has been sent.
    const request = new XMLHttpRequest();
    request.open("PUT", input.dataset.folder.replace(/\/?$/, "/") + encodeURIComponent(file.name));
    request.responseType = "json";
    const headers = { "X-CSRF-Token": input.dataset.csrf, "Content-Type": "application/octet-stream", ...condition };
    for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
    request.upload.addEventListener("progress", ({ loaded, total }) => {
      row.querySelector("progress").value = loaded / total;
      report(row, "busy", `${Math.floor((100 * loaded) / total)}%`);
    });
    request.addEventListener("loadend", () => {
      const cause = request.status ? `The server answered ${request.status}.` : "The connection was lost.";
      resolve(request.response ?? { error_description: `${cause} Reload the page to see whether the file arrived.` });
    });
    request.send(file);
  });
}

async function conclude(row, file, answer) {
  const done = { created: "Uploaded", replaced: "Replaced. The old version is in the history.", unchanged: "Already here" };
  // Only after the last file in the queue. If it fails, the listing is merely old.
  if (document.querySelectorAll(".busy").length === 1) await refreshListing().catch(() => {});
  if (answer.outcome) {
    report(row, "done", done[answer.outcome]);
  } else if (answer.existing) {
    report(row, "asking", answer.existing);
    // The version that the person was told of: if the file changes again meanwhile, the server refuses.
    row.querySelector("[value=replace]").onclick = () => enqueue(row, file, { "If-Match": `"${answer.version}"` });
    row.querySelector("[value=keep]").onclick = () => report(row, "done", "Not uploaded");
  } else {
    report(row, "failed", answer.error_description);
  }
}

function report(row, state, text) {
  row.className = state;
  row.querySelector("[role=status]").textContent = text;
  row.querySelector("progress").hidden = state !== "busy";
  row.querySelector(".actions").hidden = state !== "asking";
}

async function refreshListing() {
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const listing = page.querySelector("#listing");
  if (listing) document.querySelector("#listing").replaceWith(listing);
}
