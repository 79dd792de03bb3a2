// Files from the picker or from a drop, as {name, file}. A name has slashes within a folder.

import { ask, say } from "./page.js";

// Within a folder, hidden files are the system's own; but R saves its workspace as .RData.
const isVisible = ({ name }) => !name.split("/").slice(1).some((part) => /^\.(?!rdata$)/i.test(part));

export function picked(input) {
  const files = [...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
  input.value = "";
  return files.filter(isVisible);
}

export async function dropped(transfer) {
  const entries = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry(), file = item.getAsFile();
    return entry?.isDirectory ? within(entry) : { name: file.name, file };
  });
  return (await Promise.all(entries)).flat().filter(isVisible);
}

async function within(entry) {
  if (entry.isFile) {
    return [{ name: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) }];
  }
  const reader = entry.createReader(), children = [];
  for (let some; (some = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    children.push(...some);
  }
  return (await Promise.all(children.map(within))).flat();
}

/** Send files, given by shelf, and return the upload's id. No study has them until it is given that. */
export async function upload(shelves) {
  const files = Object.entries(shelves).flatMap(([shelf, some]) => some.map((file) => ({ shelf, ...file })));
  const { mostBytes, mostFiles } = document.body.dataset;
  if (files.length > mostFiles || files.reduce((sum, { file }) => sum + file.size, 0) > mostBytes) {
    throw new Error(
      `That is more than can be read: at most ${mostBytes / 2 ** 30} GB in ` +
        `${Number(mostFiles).toLocaleString("en")} files. Keep only the samples and miRNAs that you need.`,
    );
  }
  const id = crypto.randomUUID();
  const discard = () => fetch(`/uploads/${id}`, { method: "DELETE", keepalive: true }).catch(() => {});
  addEventListener("pagehide", discard);
  try {
    for (const [index, { shelf, name, file }] of files.entries()) {
      say(files.length > 1 ? `Copying file ${index + 1} of ${files.length}…` : `Copying ${name}…`);
      await ask(`/uploads/${id}/${shelf}?${new URLSearchParams({ name })}`, { method: "PUT", body: file });
    }
  } catch (error) {
    discard();
    throw error;
  } finally {
    removeEventListener("pagehide", discard);
  }
  say("Reading the files…");
  return id;
}
