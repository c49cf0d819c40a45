// What every page shares: sending forms, live updates, dialogs and copying.
"use strict";

const parse = (html) => new DOMParser().parseFromString(html, "text/html");

function showProblem(form, message) {
  const problem = Object.assign(document.createElement("p"), { className: "problem", textContent: message, role: "alert" });
  problem.dataset.sent = "";
  const actions = form.querySelector(":scope > .actions");
  actions ? actions.before(problem) : form.append(problem);
  problem.scrollIntoView({ block: "nearest" });
}

// A refused form keeps all that was typed or dropped into it, because the page is never left.
async function send(form, button) {
  const action = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? location.href;
  const body = new FormData(form, button);
  const response = await fetch(action, { method: "POST", body, headers: { "X-Evalcore-Form": "1" } });
  if (response.headers.has("Location")) return location.assign(response.headers.get("Location"));
  if (response.status === 413) return showProblem(form, "That is too large to send.");
  if (!response.ok) return showProblem(form, (await response.json()).error);
  const answer = parse(await response.text());
  const into = document.getElementById(button?.dataset.into ?? form.dataset.into ?? "content");
  into.replaceChildren(...(answer.querySelector("main") ?? answer.body).childNodes);
  into.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (form.ariaBusy || (question && !confirm(question))) return;
  form.querySelectorAll("[data-sent]").forEach((old) => old.remove());
  form.ariaBusy = "true";
  await send(form, event.submitter).catch(() => showProblem(form, "The server did not answer. Try again."));
  form.ariaBusy = null;
});

document.addEventListener("click", async (event) => {
  const { opens, closes, copies } = event.target.closest("button")?.dataset ?? {};
  if (opens) document.getElementById(opens).showModal();
  if (closes !== undefined) event.target.closest("dialog").close();
  if (copies) {
    const field = document.getElementById(copies);
    field.select();
    // The clipboard API is missing on plain HTTP from another machine.
    await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
    event.target.textContent = "Copied";
  }
});

// Elements with an id and data-live follow the server's page, until that no longer marks any as live.
async function refresh() {
  const live = document.querySelectorAll("[data-live]");
  if (live.length && !document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    const fresh = response && response.status < 500 && parse(await response.text());
    if (fresh && !fresh.querySelector("[data-live]")) return location.reload();
    for (const old of fresh ? live : []) {
      const next = fresh.getElementById(old.id);
      if (!next || next.isEqualNode(old)) continue;
      const focused = [...old.querySelectorAll("a, button")].indexOf(document.activeElement);
      old.replaceWith(next);
      next.querySelectorAll("a, button")[focused]?.focus({ preventScroll: true });
    }
  }
  setTimeout(refresh, 1000);
}
setTimeout(refresh, 500);
