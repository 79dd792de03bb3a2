// What every page shares: asking the server, saying that it is busy, and deleting.

const notice = document.getElementById("notice");
let pending;

/** Show a line at the foot of the window, after a delay that quick work never outlasts. */
export function say(text, { delay = 0, failed = false } = {}) {
  clearTimeout(pending);
  const show = () => {
    notice.textContent = text;
    notice.className = failed ? "failed" : "";
    notice.hidden = !text;
  };
  if (delay) pending = setTimeout(show, delay);
  else show();
}

/** A page with a script of its own is inert until then: what was done sooner would be lost. */
export const ready = () => (document.getElementById("app").inert = false);

export const complain = (error) => say(error.message, { failed: true });

/** The server's response, or an Error whose message is fit to show. A refused edit is a response. */
export async function request(address, { json, ...options } = {}) {
  const headers = { Accept: "application/json", ...(json && { "Content-Type": "application/json" }) };
  const sending = json && { method: "POST", body: JSON.stringify(json) };
  const response = await fetch(address, { headers, ...sending, ...options }).catch(() => {
    throw new Error("mirsieve does not answer. If it was stopped, start it again: your studies are kept.");
  });
  if (response.ok || response.status === 422) return response;
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(reply.error), { status: response.status });
}

export const ask = async (address, options) => (await request(address, options)).json();

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-busy]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) say(link.dataset.busy, { delay: 200 });
  const data = event.target.closest("[data-delete], [data-post]")?.dataset;
  if (!data || (data.confirm && !confirm(data.confirm))) return;
  const sent = data.post ? request(data.post, { json: JSON.parse(data.json) }) : request(data.delete, { method: "DELETE" });
  await sent.then(() => location.assign(data.then ?? location.href), complain);
});
// A page that the browser kept from before may no longer be true.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
// A file dropped beside its place would replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
