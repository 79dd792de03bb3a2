// A study's page. It holds no choices: a control sends its edit, and the server answers with the page.

import { morph } from "./morph.js";
import { ask, complain, ready, request, say } from "./page.js";
import { picked, upload } from "./uploads.js";

const editor = document.getElementById("editor");
const { address } = editor.dataset;
const POLL_MILLISECONDS = { working: 120, idle: 1500 };
const byId = (id) => document.getElementById(id);
let queue = Promise.resolve(); // of requests, which are made one after another
let nQueued = 0;
const renamed = new Map(); // cohorts' new names, for edits that were queued under the old ones
let wasRefused = false; // the last of them
let released = Promise.resolve();
let wake = () => {};

// Leaving a field redraws the page, which must not move a button from under a click half made.
editor.addEventListener("pointerdown", ({ target }) => {
  if (!target.closest("button, a, summary, label")) return;
  released = new Promise((resume) => {
    for (const end of ["pointerup", "pointercancel", "contextmenu"]) {
      addEventListener(end, () => setTimeout(resume), { once: true });
    }
  });
});

/** In its turn, make a request whose answer is the page, and show that. */
function redraw(makeRequest = () => request(address), source = null) {
  nQueued++;
  editor.ariaBusy = "true";
  return (queue = queue.then(async () => {
    say("Reading…", { delay: 350 });
    try {
      const response = await makeRequest();
      if (response) await show(response, source);
      say("");
    } catch (error) {
      wasRefused = true;
      complain(error);
    }
    editor.ariaBusy = --nQueued ? "true" : null;
  }));
}

async function show(response, source) {
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("editor");
  if (!fresh) return location.reload();
  wasRefused = !response.ok;
  await released;
  if (source && source.isUnsaved === source.sent) source.isUnsaved = 0;
  fresh.ariaBusy = "true";
  morph(editor, fresh);
  if (wasRefused) showWhy();
  wake();
}

/** Send an edit of the cohort and the command that are on show now. */
function send(edit, source, files) {
  const { cohort, command } = editor.dataset;
  if (source) source.sent = source.isUnsaved;
  if (!nQueued) renamed.clear();
  return redraw(async () => {
    const json = { cohort, command, upload: files && (await upload(files)), ...edit };
    return request(`${address}/edits`, { json: { ...json, cohort: renamed.get(json.cohort) ?? json.cohort } });
  }, source).then(() => edit.action === "rename_cohort" && renamed.set(cohort, editor.dataset.cohort));
}

function showWhy() {
  const failed = editor.querySelector(".failed") ?? editor.querySelector(".error, .question");
  const tab = failed?.closest(".tab");
  if (tab) editor.querySelector(`[name=outcome][value=${tab.id.replace("tab-", "")}]`).checked = true;
  failed?.scrollIntoView({ block: "center" });
  failed?.querySelector("input, select, textarea, button")?.focus({ preventScroll: true });
}

/** Go to the result or to what stopped it, unless the user has moved on to another control. */
function showOutcome() {
  if (document.activeElement.matches("input, select, textarea")) return;
  if (editor.querySelector("#not-run, #failure.failed")) return showWhy();
  const ended = byId("cancelled") ? byId("start") : byId("latest");
  ended?.scrollIntoView({ block: "nearest" });
  ended?.focus({ preventScroll: true });
}

/** What a field's new state adds to its edit. */
function editOf(field) {
  const edit = JSON.parse(field.dataset.edit);
  if (field.type === "checkbox") return "value" in edit ? { ...edit, on: field.checked } : { ...edit, value: field.checked };
  if (!field.matches("select")) return { ...edit, value: field.value };
  const question = field.selectedOptions[0].dataset.ask;
  if (question) {
    const text = prompt(question);
    return text && { ...edit, action: "type", value: text };
  }
  const chosen = JSON.parse(field.value), into = field.dataset.field ?? "value";
  return into === "*" ? { ...edit, ...chosen } : { ...edit, [into]: chosen };
}

// Until its edit has been answered, a field keeps what the user gave it.
editor.addEventListener("input", ({ target }) => (target.isUnsaved = (target.isUnsaved ?? 0) + 1));

editor.addEventListener("change", ({ target }) => {
  if (!target.dataset.edit) return;
  if (target.type === "file") {
    const files = picked(target);
    return files.length && send(JSON.parse(target.dataset.edit), null, { [target.dataset.shelf]: files });
  }
  const edit = editOf(target);
  if (edit) return send(edit, target);
  target.isUnsaved = 0;
  redraw();
});

function start() {
  const followsAnEdit = nQueued > 0;
  redraw(() => {
    if (byId("working") || (followsAnEdit && wasRefused)) return null;
    return request(`${address}/run`, { json: { stamp: editor.dataset.stamp } });
  }).then(() => wasRefused || byId("working") || showOutcome());
}

function addSignature() {
  const [name, text] = [byId("signature-name"), byId("signature-text")];
  if (!text.value.trim()) return text.focus();
  const file = { name: `${name.value.trim().replaceAll("/", "-") || "signature"}.txt`, file: new Blob([text.value]) };
  send({ action: "attach", name: byId("add-signature").dataset.option }, null, { other: [file] }).then(() => {
    if (wasRefused) return;
    name.value = text.value = "";
    byId("typing").open = false;
  });
}

editor.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  // The second click of a double click would land on whatever has taken the button's place.
  if (!button || detail > 1) return;
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) return;
  if (button.dataset.edit) {
    const edit = JSON.parse(button.dataset.edit);
    const opened = { preview: "pointing", command: "analysis" }[edit.action];
    send(edit).then(() => byId(opened)?.scrollIntoView({ block: "nearest" }));
  }
  if (button.id === "start") start();
  if (button.id === "cancel") ask(`${address}/run`, { method: "DELETE" }).catch(complain);
  if (button.id === "show-why") showWhy();
  if (button.id === "add-signature") addSignature();
});

function showProgress({ stage, share, seconds }) {
  if (!byId("working")) return;
  if (byId("stage").textContent !== stage) byId("stage").textContent = stage;
  byId("elapsed").textContent = seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const bar = editor.querySelector("progress");
  if (share === null) bar.removeAttribute("value");
  else bar.value = share;
}

/** Nothing on the page can be vouched for while the server is away, or once the study is gone. */
function showLoss(error) {
  const lost = byId("working") && error.status !== 404 ? " The analysis that was running is lost." : "";
  if (editor.inert) return;
  byId("working")?.remove();
  editor.inert = true;
  editor.dataset.version = "";
  say((error.status === 404 ? "This study has been deleted." : error.message) + lost, { failed: true });
}

/** Keep the page true, whatever changes it: a run, another tab, or an editor of text. */
async function watch() {
  for (;;) {
    try {
      const shown = editor.dataset.version;
      const { version, progress } = await ask(`${address}/state`);
      editor.inert = false;
      if (version !== shown && shown === editor.dataset.version && !nQueued) {
        const wasWorking = byId("working");
        await redraw();
        if (wasWorking && !byId("working")) showOutcome();
      }
      if (progress) showProgress(progress);
    } catch (error) {
      showLoss(error);
    }
    await new Promise((resume) => {
      wake = resume;
      setTimeout(resume, POLL_MILLISECONDS[byId("working") ? "working" : "idle"]);
    });
  }
}

addEventListener("focus", () => wake());
editor.ariaBusy = null;
ready();
watch();
