// Forms that change as they are filled in: dependent parts, added rows, wizard steps and dropped files.
"use strict";

function valueOf(form, name) {
  const named = [...form.querySelectorAll(`[name="${CSS.escape(name)}"]:enabled`)];
  return named.find((field) => !["radio", "checkbox"].includes(field.type) || field.checked)?.value.trim() ?? "";
}

// data-when="name=a|b" shows a fieldset for those values only.
function showWhatApplies() {
  const wereHidden = document.querySelectorAll("[data-when][hidden]");
  for (const part of document.querySelectorAll("[data-when]")) {
    const [name, values] = part.dataset.when.split("=");
    part.hidden = part.disabled = !values.split("|").includes(valueOf(part.form, name));
  }
  // Radios share a name across fieldsets, so the chosen one may be in a fieldset that has just gone.
  for (const part of wereHidden) {
    const radio = part.querySelector("[type=radio]:enabled");
    if (radio && !valueOf(part.form, radio.name)) radio.checked = true;
  }
}

// data-needs="name" disables a control while that field is empty.
function settle() {
  showWhatApplies();
  for (const control of document.querySelectorAll("[data-needs]")) {
    control.disabled = !valueOf(control.closest("form"), control.dataset.needs);
    if (control.disabled && control.checked) control.checked = false;
  }
  showWhatApplies();
  for (const tab of document.querySelectorAll(".steps > button")) tab.hidden = stepOf(tab).disabled;
}

const stepOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));
const stepTabs = () => [...document.querySelectorAll(".steps > button:not([hidden])")];

function showStep(chosen) {
  const tabs = stepTabs();
  for (const tab of document.querySelectorAll(".steps > button")) {
    tab.ariaCurrent = tab === chosen ? "step" : null;
    stepOf(tab).firstElementChild.hidden = tab !== chosen;
  }
  document.querySelector('[data-step="-1"]').hidden = chosen === tabs[0];
  document.querySelector('[data-step="1"]').hidden = chosen === tabs.at(-1);
  document.querySelector("[data-last-step]")?.toggleAttribute("hidden", chosen !== tabs.at(-1));
  chosen.scrollIntoView({ block: "nearest", inline: "center" });
}

function moveStep(by) {
  const current = document.querySelector(".steps > [aria-current]");
  const invalid = by > 0 && stepOf(current).querySelector(":is(input, select, textarea):invalid");
  if (invalid) return invalid.reportValidity();
  const next = stepTabs()[stepTabs().indexOf(current) + by];
  showStep(next);
  stepOf(next).querySelector("h2").focus();
}

let added = 0;

// A template's fields have #NEW in their names, where the copy gets a number of its own.
function addFrom(template) {
  const copy = template.content.firstElementChild.cloneNode(true);
  added += 1;
  for (const element of copy.querySelectorAll("*")) {
    for (const { name, value } of element.attributes) {
      if (value.includes("#NEW")) element.setAttribute(name, value.replace("#NEW", `#new${added}`));
    }
  }
  document.getElementById(template.dataset.into).append(copy);
  settle();
  copy.querySelector("textarea, input:not([type=hidden])")?.focus();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  const { adds, addsChosen, removes, step } = button?.dataset ?? {};
  const chosen = addsChosen && document.getElementById(addsChosen).selectedOptions[0];
  if (adds) addFrom(document.getElementById(adds));
  if (chosen?.value && !chosen.disabled) addFrom(document.getElementById(chosen.value));
  if (removes !== undefined) {
    const item = button.closest("[data-item]");
    item.parentElement.nextElementSibling.querySelector("select, button").focus();
    item.remove();
  }
  if (step) moveStep(Number(step));
  if (button?.matches(".steps > button")) showStep(button);
});

// In a wizard that is not yet on its last step, Enter goes on instead of saving half a plan.
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input:not([type=file])") && document.querySelector("[data-last-step][hidden]")) {
    event.preventDefault();
    moveStep(1);
  }
});

// The browser can point at a wrong field only if it is in sight.
document.addEventListener("invalid", ({ target }) => {
  if (target !== target.form.querySelector(":is(input, select, textarea):invalid")) return;
  const tab = stepTabs().find((candidate) => stepOf(candidate).contains(target));
  if (tab) showStep(tab);
  for (let group = target; (group = group.parentElement.closest("details")); ) group.open = true;
}, true);

function checkSize(input) {
  const limit = Number(input.dataset.limit);
  const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(size > limit ? `An upload can be at most ${limit / 2 ** 20} MiB.` : "");
  if (size > limit) input.reportValidity();
}

for (const zone of document.querySelectorAll(".dropzone")) {
  const input = zone.querySelector("input");
  input.addEventListener("change", () => checkSize(input));
  for (const kind of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(kind, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", kind === "dragover");
      if (kind !== "drop" || input.matches(":disabled")) return;
      input.files = event.dataTransfer.files;
      checkSize(input);
    });
  }
}

document.addEventListener("input", settle);
settle();
if (stepTabs().length) showStep(stepTabs()[0]);
