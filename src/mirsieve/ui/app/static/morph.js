// Make part of the page like a new drawing of it, keeping the elements that both have, so that
// focus, a half-made click and what the user has unfolded all survive.

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  const { value, checked, selectedIndex } = fresh;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  morphChildren(old, fresh);
  if (old.matches(":not([data-edit]), [type=file]") || old.isUnsaved) return; // the user's, not the study's
  if (old.matches("select")) old.selectedIndex = selectedIndex;
  else if (old.matches("input, textarea") && old.value !== value) old.value = value;
  if (old.matches("input")) old.checked = checked;
}

function morphChildren(old, fresh) {
  const spare = Map.groupBy(old.childNodes, kind);
  const children = [...fresh.childNodes].map((child) => {
    const kept = spare.get(kind(child))?.shift();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const child of [...spare.values()].flat()) child.remove();
  // An element loses the focus when it is moved, so the others are moved around the one that has it.
  let next = old.firstChild;
  for (const child of children) {
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else old.insertBefore(child, next);
  }
}

const kind = (node) => `${node.nodeName}#${node.id ?? ""}`;
