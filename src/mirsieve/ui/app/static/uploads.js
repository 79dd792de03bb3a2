// Files from the picker or from a drop, as {name, file}. A name has slashes within a folder.

import { ask, say } from "./page.js";

const isVisible = ({ name }) => !name.split("/").some((part) => part.startsWith("."));

export function picked(input) {
  const files = [...input.files].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
  input.value = "";
  return files.filter(isVisible);
}

export async function dropped(transfer) {
  const found = [...transfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry(), file = item.getAsFile();
    return entry?.isDirectory ? within(entry) : { name: file.name, file };
  });
  return (await Promise.all(found)).flat().filter(isVisible);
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

/** Send files to a shelf of a study, one by one. Returns the path of the last. */
export async function upload(study, shelf, files) {
  const { mostBytes, mostFiles } = document.body.dataset;
  if (files.length > mostFiles || files.reduce((sum, { file }) => sum + file.size, 0) > mostBytes) {
    throw new Error(
      `That is more than can be read: at most ${mostBytes / 2 ** 30} GB in ` +
        `${Number(mostFiles).toLocaleString("en")} files. Keep only the samples and miRNAs that you need.`,
    );
  }
  let reply;
  for (const [at, { name, file }] of files.entries()) {
    say(files.length > 1 ? `Copying file ${at + 1} of ${files.length}…` : `Copying ${name}…`);
    reply = await ask(`${study}/files/${shelf}?${new URLSearchParams({ name })}`, { method: "PUT", body: file });
  }
  say("Reading the files…");
  return reply?.path;
}
