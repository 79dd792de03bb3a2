// Gathering the files of a new study or cohort.

import { ask, ready, request, say } from "./page.js";
import { dropped, picked, upload } from "./uploads.js";

const form = document.getElementById("gathering");
const problem = document.getElementById("problem");
const shelves = { expression: [], samples: [] }; // each file or folder as {name, files}

function list(zone) {
  const shelf = shelves[zone.dataset.shelf];
  const rows = shelf.map(({ name, files }, index) => {
    const row = document.createElement("li");
    const add = (tag, properties) => row.append(Object.assign(document.createElement(tag), properties));
    add("span", { textContent: name });
    if (files.length > 1) add("span", { textContent: `${files.length} files`, className: "quiet" });
    const onclick = () => (shelf.splice(index, 1), list(zone));
    add("button", { type: "button", textContent: "Remove", ariaLabel: `Remove ${name}`, className: "link danger", onclick });
    return row;
  });
  zone.querySelector(".files").replaceChildren(...rows);
  zone.classList.toggle("filled", rows.length > 0);
  problem.hidden = true;
}

/** A file or folder whose name is taken goes under a numbered one, so that neither is lost. */
function gather(zone, files) {
  const shelf = shelves[zone.dataset.shelf];
  const isInFolder = ({ name }) => name.includes("/");
  const folders = Map.groupBy(files.filter(isInFolder), ({ name }) => name.split("/")[0]);
  const loose = files.filter((file) => !isInFolder(file)).map((file) => [file.name, [file]]);
  for (const [given, group] of [...folders, ...loose]) {
    let name = given;
    for (let number = 2; shelf.some((other) => other.name === name); number++) {
      name = given.replace(/^(.[^.]*)/, `$1 (${number})`);
    }
    shelf.push({ name, files: group.map((file) => ({ ...file, name: name + file.name.slice(given.length) })) });
  }
  list(zone);
}

for (const zone of form.querySelectorAll(".zone")) {
  zone.addEventListener("change", ({ target }) => gather(zone, picked(target)));
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async ({ dataTransfer }) => {
    zone.classList.remove("over");
    gather(zone, await dropped(dataTransfer));
  });
}

/** Go to the address that the work returns. Until then the form takes no second click. */
async function leaveAfter(work) {
  if (form.inert) return;
  form.inert = true;
  try {
    location.assign(await work());
  } catch (error) {
    say("");
    form.inert = false;
    Object.assign(problem, { textContent: error.message, hidden: false });
  }
}

async function send() {
  const [first] = shelves.expression;
  if (!first) throw new Error("Choose a file of measurements first.");
  const name = form.elements.title.value.trim() || first.name.replace(/(?<=.)\.[a-z]\w*(\.(gz|bz2|xz))?$/i, "");
  const flat = Object.entries(shelves).map(([shelf, given]) => [shelf, given.flatMap(({ files }) => files)]);
  const json = { action: "add_cohort", name, value: form.elements.role?.value, upload: await upload(Object.fromEntries(flat)) };
  const response = await request(form.action, { json });
  return form.dataset.then ?? (await response.json()).address;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  leaveAfter(send);
});
document.getElementById("demo")?.addEventListener("click", ({ target }) => {
  say("Simulating a cohort…");
  leaveAfter(async () => (await ask(target.dataset.address, { method: "POST" })).address);
});
ready();
