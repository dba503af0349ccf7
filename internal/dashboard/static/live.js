// Keeps the page equal to what the server would draw now, and disturbs nothing that the reader holds.

import { holdEnd, stream } from "./stream.js";

let [asked, drawn] = [0, 0];

/** Reports whether the page holds input that nothing has saved. */
export const drafting = () => document.querySelector("form[data-draft]:not([role=search])") !== null;

/**
 * Draws an address in place, unless something later has been drawn meanwhile.
 * @param {string} url
 */
export async function show(url) {
  const turn = ++asked;
  const response = await fetch(url);
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  // A failure may pass, so its page must not take the place of a draft.
  if (turn < drawn || (!response.ok && drafting())) return;
  const scrolledUp = tails().filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 40);
  drawn = turn;
  const keepEnd = holdEnd();
  document.title = next.title;
  document.documentElement.lang = next.documentElement.lang;
  morph(document.body, next.body);
  for (const log of tails()) if (!scrolledUp.includes(log)) log.scrollTop = log.scrollHeight;
  keepEnd();
  stream();
}

const tails = () => [...document.querySelectorAll("[data-tail]")];

/** @param {boolean} lost */
const offline = (lost) => document.getElementById("offline")?.toggleAttribute("hidden", !lost);

/** Listens while the tab is in view. A browser allows a server only six connections, for all its tabs. */
export function follow() {
  for (const log of tails()) log.scrollTop = log.scrollHeight;
  if (!document.body.dataset.version) return;
  stream();
  /** @type {EventSource | undefined} */
  let events;
  let [busy, stale] = [false, false];

  async function refresh() {
    stale = true;
    if (busy) return;
    for (busy = true; stale; ) {
      stale = false;
      await show(location.href).catch(() => {}); // the stream says so if the server is gone
    }
    busy = false;
  }

  function connect() {
    events?.close();
    if (document.hidden) return;
    events = new EventSource("/events");
    events.addEventListener("message", ({ data }) => {
      offline(false);
      if (data !== document.body.dataset.version) void refresh();
    });
    events.addEventListener("error", () => {
      offline(true);
      if (events?.readyState === EventSource.CLOSED) void refresh(); // it was refused, and the page will say why
    });
  }

  document.addEventListener("visibilitychange", connect);
  // Leaving a page breaks its stream, which is no news.
  addEventListener("beforeunload", () => {
    events?.close();
    setTimeout(connect, 1000); // a download leaves the page where it is
  });
  connect();
}

/**
 * Makes a node like another, keeping the nodes that match, and so focus, selection and scrolling.
 * @param {Node} old
 * @param {Node} next
 */
function morph(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old instanceof Text && next instanceof Text && old.data !== next.data) retext(old, next.data);
    return;
  }
  if (old.hasAttribute("data-draft") || old.isEqualNode(next)) return;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const wanted = [...next.childNodes];
  const spare = [...old.childNodes];
  const kept = wanted.map((node) => {
    const like = identity(node);
    const at = spare.findIndex((candidate) => identity(candidate) === like);
    return at < 0 ? node : spare.splice(at, 1)[0];
  });
  for (const node of spare) node.remove();
  // Moving an element takes its focus, so elements are placed first, and text goes in around them.
  let cursor = old.firstElementChild;
  for (const node of kept) {
    if (node === cursor) cursor = cursor.nextElementSibling;
    else if (node instanceof Element) old.insertBefore(node, cursor);
  }
  for (let i = kept.length - 1; i >= 0; i--) {
    const [node, following] = [kept[i], kept[i + 1] ?? null];
    if (!(node instanceof Element) && (node.parentNode !== old || node.nextSibling !== following)) old.insertBefore(node, following);
    if (node !== wanted[i]) morph(node, wanted[i]);
  }
}

/**
 * A log grows at its end and is cut at its start. Changing only those keeps what is selected in between.
 * @param {Text} node
 * @param {string} text
 */
function retext(node, text) {
  const cut = node.data.indexOf(text.slice(0, Math.min(node.length, 200)));
  if (cut >= 0 && text.startsWith(node.data.slice(cut))) {
    node.deleteData(0, cut);
    node.appendData(text.slice(node.length));
  } else node.data = text;
}

/**
 * A button is never reused as another, since a click that is under way must not change its meaning.
 * @param {Node} node
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return [node.nodeName, node.getAttribute("id"), node.getAttribute("name"), node.matches("button") && node.getAttribute("value")].join();
}
