// The side panel that shows a source, scrolled to the cited passage.

import { request } from "./requests.js";
import { revealPassage } from "./source.js";

const panel = document.getElementById("panel");
const content = document.getElementById("panel-content");
let opener = null;
let latest = 0;

export async function openSource(address) {
  const ticket = ++latest;
  const url = new URL(address, location.href);
  url.searchParams.set("panel", "");
  if (panel.hidden) showMessage(gettext("Opening the source…"));
  panel.hidden = false;
  try {
    const html = await (await request(url)).text();
    if (ticket !== latest) return;
    content.innerHTML = html;
    revealPassage(content);
  } catch (error) {
    if (ticket === latest) showMessage(error.message);
  }
}

function showMessage(text) {
  content.replaceChildren(Object.assign(document.createElement("p"), { className: "notice", textContent: text }));
}

function close() {
  panel.hidden = true;
  opener?.removeAttribute("aria-current");
  opener?.focus();
}

document.addEventListener("click", (event) => {
  const trigger = event.target.closest("[data-citation], [data-source]");
  if (!trigger || (trigger.href && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  if (!panel.contains(trigger)) {
    opener?.removeAttribute("aria-current");
    opener = trigger;
    opener.setAttribute("aria-current", "true");
  }
  openSource(trigger.dataset.url ?? trigger.href);
  panel.focus();
});
document.getElementById("close-panel").addEventListener("click", close);
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || panel.hidden || document.querySelector("dialog[open]")) return;
  event.preventDefault(); // Marks the key as handled, for other listeners.
  close();
}, true);
