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

export const complain = (error) => say(error.message, { failed: true });

/** The server's response, or an Error whose message is fit to show. */
export async function request(address, options = {}) {
  const response = await fetch(address, { headers: { Accept: "application/json" }, ...options })
    .catch(() => {
      throw new Error("mirsieve does not answer. If it was stopped, start it again: your studies are kept.");
    });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(reply.error);
}

export const ask = async (address, options) => (await request(address, options)).json();

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-busy]");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) say(link.dataset.busy, { delay: 200 });
  const { delete: address, confirm: question, then } = event.target.closest("[data-delete]")?.dataset ?? {};
  if (address && confirm(question)) {
    await ask(address, { method: "DELETE" }).then(() => location.assign(then ?? location.href), complain);
  }
});
document.addEventListener("submit", ({ target }) => target.dataset.busy && say(target.dataset.busy));
addEventListener("pageshow", () => say(""));
// A file dropped beside its place would replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
