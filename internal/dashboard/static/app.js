// Pages are drawn on the server. This adds their key, live updates, shortcuts and preferences.
import { drafting, follow, show } from "./live.js";

// The key comes once, in the address, and is what lets this origin's forms write.
const given = /^#key=(\w+)$/.exec(location.hash);
if (given) localStorage.setItem("key", given[1]);
// Replacing the entry also makes a reload, or Back, fetch the page instead of posting its form again.
history.replaceState(null, "", given ? location.pathname + location.search : location.href);
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("popstate", () => show(location.href));

addEventListener("input", ({ target }) => target instanceof Element && target.closest("form")?.toggleAttribute("data-draft", true));

addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  else if (event.submitter && "aside" in event.submitter.dataset) void postAside(event, form);
  else form.toggleAttribute("data-draft", true);
});

/**
 * Posts a small form without leaving the page, so that a message which is being typed stays.
 * @param {SubmitEvent} event
 * @param {HTMLFormElement} form
 */
async function postAside(event, form) {
  event.preventDefault();
  const response = await fetch(form.action, { method: "POST", body: new FormData(form, event.submitter) });
  const answer = new DOMParser().parseFromString(await response.text(), "text/html");
  document.getElementById("problem")?.replaceChildren(...answer.querySelectorAll("#problem > *"));
  await show(location.href);
}

addEventListener("formdata", (event) => {
  const { target, formData } = /** @type {FormDataEvent} */ (event);
  if (target instanceof HTMLFormElement && target.method === "post") formData.set("key", localStorage.getItem("key") ?? "");
});

/**
 * @param {string} name
 * @param {string} value
 */
function prefer(name, value) {
  document.cookie = `yomp-${name}=${value}; path=/; max-age=34560000; samesite=strict`;
}

addEventListener("click", async (event) => {
  const control = event.target instanceof Element ? event.target.closest("a, button") : null;
  if (!(control instanceof HTMLElement) || event.metaKey || event.ctrlKey || event.shiftKey) return;
  if (control.dataset.lang) {
    prefer("lang", control.dataset.lang);
    const url = new URL(location.href);
    url.searchParams.delete("lang");
    history.replaceState(null, "", url);
    if (drafting()) await show(url.href); // its form keeps the old words
    else location.reload();
  } else if ("switchTheme" in control.dataset) {
    const { dataset } = document.documentElement;
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    prefer("theme", (dataset.theme = dark ? "light" : "dark"));
  } else if (control instanceof HTMLAnchorElement && "stay" in control.dataset) {
    // Another view of the same page keeps the reader's place.
    event.preventDefault();
    history.pushState(null, "", control.href);
    await show(control.href);
    /** @type {HTMLElement | null} */ (document.querySelector("[autofocus]"))?.focus();
  }
});

addEventListener("keydown", (event) => {
  const field = event.target instanceof Element ? event.target.closest("input, textarea, select") : null;
  const chord = event.metaKey || event.ctrlKey || event.altKey;
  if (field && chord && event.key === "Enter") /** @type {HTMLElement | null | undefined} */ (field.closest("form")?.querySelector(".primary"))?.click();
  // A stray letter must not leave a page with a draft on it.
  if (field || chord || drafting()) return;
  const target = /** @type {HTMLElement | null} */ (document.querySelector(`[data-key="${CSS.escape(event.key)}"]`));
  if (target) {
    event.preventDefault();
    if (target instanceof HTMLInputElement) target.select();
    else target.click();
    target.focus();
  } else if (event.key === "j" || event.key === "k") {
    const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main a.row, main a.note")]);
    rows[Math.max(rows.findIndex((row) => row === document.activeElement) + (event.key === "j" ? 1 : -1), 0)]?.focus();
  }
});

follow();
