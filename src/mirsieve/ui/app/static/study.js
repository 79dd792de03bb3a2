// A study's page. The form is all the state there is: each change asks the server to draw it anew.

import { morph } from "./morph.js";
import { ask, complain, request, say } from "./page.js";
import { picked, upload } from "./uploads.js";

const form = document.getElementById("bench");
const study = location.pathname;
const POLL_MILLISECONDS = 120;
let settings = {}; // what buttons have asked for, until the page shows it
let drawing = Promise.resolve();
let isWatching = false;
let released = Promise.resolve();

// Leaving a field redraws the page, which must not move a button from under a click half made.
form.addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button, a, summary, label")) return;
  released = new Promise((resume) => {
    for (const end of ["pointerup", "pointercancel", "contextmenu"]) {
      addEventListener(end, () => setTimeout(resume), { once: true });
    }
  });
});

function fields() {
  const all = new URLSearchParams(new FormData(form));
  for (const [name, values] of Object.entries(settings)) {
    all.delete(name);
    for (const value of values) all.append(name, value);
  }
  // Merged classes belong to one column. A blank class says something; other blanks do not.
  const says = ([name, value]) => (name.startsWith("class:") ? !settings.label : value);
  return new URLSearchParams([...all].filter(says));
}

async function draw() {
  for (;;) {
    const asked = String(fields());
    const text = await (await request(`${study}?${asked}`)).text();
    await released;
    if (asked !== String(fields())) continue; // the user went on meanwhile
    settings = {};
    return morph(form, new DOMParser().parseFromString(text, "text/html").getElementById("bench"));
  }
}

function redraw(changes = {}) {
  Object.assign(settings, changes);
  const mine = (drawing = drawing.then(async () => {
    form.ariaBusy = "true";
    say("Reading…", { delay: 350 });
    try {
      await draw();
      history.replaceState(null, "", `?${fields()}`);
      say("");
      watch();
    } catch (error) {
      complain(error);
    }
    form.ariaBusy = mine === drawing ? null : "true";
  }));
  return mine;
}

/** After the user's own change, why the last analysis stopped no longer holds. */
const choose = (changes) => redraw(document.getElementById("working") ? changes : { ...changes, run: [] });

async function watch() {
  const address = document.getElementById("working")?.dataset.run;
  if (!address || isWatching) return;
  isWatching = true;
  try {
    for (let run; (run = await ask(address)).working; ) {
      const [stage, bar] = document.getElementById("working")?.children ?? [];
      if (stage && stage.textContent !== `${run.stage}…`) stage.textContent = `${run.stage}…`;
      if (run.share === null) bar?.removeAttribute("value");
      else bar?.setAttribute("value", run.share);
      if (run.has_verdict && !form.querySelector("[data-early]")) await redraw();
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
    }
    await redraw();
    showOutcome();
  } catch (error) {
    complain(error);
  }
  isWatching = false;
  if (document.getElementById("working")?.dataset.run !== address) watch();
}

/** Go to the result or to what stopped it, unless the user has moved on to another control. */
function showOutcome() {
  if (document.activeElement.matches("input, select, textarea")) return;
  const problem = form.querySelector(".failed, .error, .question");
  const ended = form.querySelector("#not-run, #failure") ? problem : form.querySelector("#cancelled, #latest");
  ended?.scrollIntoView({ block: "nearest" });
  const control = ended?.querySelector("input, select, textarea");
  (control ?? (ended?.id === "latest" ? ended : document.getElementById("start")))?.focus({ preventScroll: true });
}

form.addEventListener("change", async ({ target }) => {
  const changes = {};
  if (target.type === "file") {
    const { shelf, for: option } = target.dataset;
    try {
      const path = await upload(study, shelf, picked(target));
      if (option && path) changes[option] = [path];
    } catch (error) {
      await redraw();
      return complain(error);
    }
  }
  const question = target.selectedOptions?.[0]?.dataset.ask;
  if (question) changes[target.name] = [prompt(question) ?? ""];
  if (target.name === "label") Object.assign(changes, { label: changes.label ?? [target.value], recode: [] });
  if (/^(label|recode|class:.*)$/s.test(target.name)) changes.positive = [];
  const made = document.getElementById("latest")?.dataset.panel;
  if (target.name === "analysis" && made) changes.panel = [made];
  choose(changes);
});

form.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.set) choose(JSON.parse(button.dataset.set));
  if (button?.id === "cancel") ask(button.parentElement.dataset.run, { method: "DELETE" }).catch(complain);
  if (button?.dataset.remove && confirm(button.dataset.confirm)) {
    await ask(button.dataset.remove, { method: "DELETE" }).then(() => choose({}), complain);
  }
});

// Enter in a field settles that field. Only the button starts an analysis, since each is counted.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("input:not([type=file])")) return;
  event.preventDefault();
  event.target.dispatchEvent(new Event("change", { bubbles: true }));
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = document.getElementById("start");
  if (!button || button.disabled) return;
  button.disabled = true;
  try {
    const { run } = await ask(`${study}/runs`, { method: "POST", body: fields() });
    await redraw({ run: [run] });
    const cancel = document.getElementById("cancel");
    if (cancel) cancel.focus({ preventScroll: true });
    else showOutcome();
  } catch (error) {
    complain(error);
  }
  button.disabled = false;
});

watch();
