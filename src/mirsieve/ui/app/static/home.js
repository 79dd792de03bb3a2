// Gathering the files of a new study.

import { ask, say } from "./page.js";
import { dropped, picked, upload } from "./uploads.js";

const form = document.getElementById("new-study");
const problem = document.getElementById("problem");
const shelves = { expression: new Map(), samples: new Map() }; // each file or folder, by name

function list(zone) {
  const shelf = shelves[zone.dataset.shelf];
  const rows = [...shelf].map(([name, files]) => {
    const row = document.createElement("li");
    const add = (tag, properties) => row.append(Object.assign(document.createElement(tag), properties));
    add("span", { textContent: name });
    if (files.length > 1) add("span", { textContent: `${files.length} files`, className: "quiet" });
    const onclick = () => (shelf.delete(name), list(zone));
    add("button", { type: "button", textContent: "Remove", ariaLabel: `Remove ${name}`, className: "link danger", onclick });
    return row;
  });
  zone.querySelector(".files").replaceChildren(...rows);
  zone.classList.toggle("filled", rows.length > 0);
  problem.hidden = true;
}

function gather(zone, files) {
  const byTop = Map.groupBy(files, ({ name }) => name.split("/")[0]);
  for (const [name, group] of byTop) shelves[zone.dataset.shelf].set(name, group);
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

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [first] = shelves.expression.keys();
  let address;
  form.inert = true;
  try {
    if (!first) throw new Error("Choose a file of measurements first.");
    const title = form.elements.title.value.trim() || first.replace(/\.[a-z]\w*(\.(gz|bz2|xz))?$/i, "");
    ({ address } = await ask(form.action, { method: "POST", body: new URLSearchParams({ title }) }));
    for (const [shelf, files] of Object.entries(shelves)) await upload(address, shelf, [...files.values()].flat());
    location.assign(address + location.search);
  } catch (error) {
    say("");
    form.inert = false;
    Object.assign(problem, { textContent: error.message, hidden: false });
    if (address) await ask(address, { method: "DELETE" }).catch(() => {});
  }
});
addEventListener("pageshow", () => (form.inert = false));
