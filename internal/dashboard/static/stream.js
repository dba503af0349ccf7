// Shows a reply as it is written. The rest of a conversation comes with the page.

/** @type {Map<HTMLElement, EventSource>} */
const open = new Map();

/** Gives a way to stay at the end of a conversation after it has grown, for a reader who was there. */
export function holdEnd() {
  const { scrollHeight, scrollTop, clientHeight } = document.documentElement;
  const atEnd = document.querySelector("[data-follow]") && scrollHeight - scrollTop - clientHeight < 80;
  return () => atEnd && scrollTo(0, document.documentElement.scrollHeight);
}

/** Follows each reply that the page shows as under way, and lets go of the others. */
export function stream() {
  for (const [element, source] of open) {
    if (element.isConnected && !document.hidden) continue;
    source.close();
    open.delete(element);
  }
  for (const element of document.querySelectorAll("[data-stream]")) {
    if (!(element instanceof HTMLElement) || open.has(element) || document.hidden) continue;
    const source = new EventSource(element.dataset.stream ?? "");
    let fresh = true; // each connection starts from the beginning
    source.addEventListener("open", () => (fresh = true));
    source.addEventListener("message", ({ data }) => {
      const keepEnd = holdEnd();
      if (fresh) element.replaceChildren();
      fresh = false;
      element.append(JSON.parse(data));
      keepEnd();
    });
    open.set(element, source);
  }
}

document.addEventListener("visibilitychange", stream);
if (document.querySelector("[data-follow]")) scrollTo(0, document.documentElement.scrollHeight);
