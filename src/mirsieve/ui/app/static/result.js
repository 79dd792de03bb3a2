// The report is a page of its own. Let it take its full height, so that it reads as part of this one.

const frame = document.getElementById("report");

function settle() {
  const page = frame.contentDocument;
  if (!page?.body) return;
  const style = page.createElement("style");
  style.textContent = `body > * { max-width: none; padding-inline: 0 } footer, .masthead > b { display: none }
    .masthead { border-bottom: 1px solid var(--rule) } html { overflow: hidden }`;
  page.head.append(style);
  const fit = () => (frame.style.height = `${page.documentElement.offsetHeight}px`);
  new ResizeObserver(() => requestAnimationFrame(fit)).observe(page.documentElement);
  fit();
}

if (frame) {
  frame.addEventListener("load", settle);
  settle();
}
