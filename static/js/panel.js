// The side panel that shows a source, scrolled to the cited passage.

import { request } from "./requests.js";
import { revealPassage } from "./source.js";

const TRIGGERS = "[data-citation], [data-source]";
const panel = document.getElementById("panel");
const content = document.getElementById("panel-content");
const status = document.getElementById("panel-status");
// There it covers the page, so it gets an entry in the history, and Back closes it.
const onPhone = matchMedia("(max-width: 800px)");
let opener = null;
let latest = 0;

const addressOf = (trigger) => new URL(trigger.dataset.url ?? trigger.href, location.href);

export async function openSource(address) {
  const ticket = ++latest;
  const url = new URL(address, location.href);
  url.searchParams.set("panel", "");
  if (panel.hidden) content.replaceChildren();
  panel.hidden = false;
  setLoading(true);
  markCurrent(url);
  try {
    const html = await (await request(url)).text();
    if (ticket !== latest) return;
    content.innerHTML = html;
    revealPassage(content);
  } catch (error) {
    if (ticket === latest) showProblem(error.message, address);
  } finally {
    if (ticket === latest) setLoading(false);
  }
}

function setLoading(isLoading) {
  content.ariaBusy = isLoading || null;
  status.textContent = isLoading ? gettext("Opening the source…") : "";
}

// Marks all that leads to the open source, which the panel's own arrows may have moved on to.
function markCurrent(url) {
  for (const trigger of document.querySelectorAll(TRIGGERS)) {
    if (panel.contains(trigger)) continue;
    if (addressOf(trigger).pathname === url?.pathname && (trigger === opener || !addressOf(trigger).search)) {
      trigger.setAttribute("aria-current", "true");
    } else {
      trigger.removeAttribute("aria-current");
    }
  }
}

function showProblem(text, address) {
  const retry = Object.assign(document.createElement("a"), { href: address, textContent: gettext("Try again") });
  const notice = Object.assign(document.createElement("p"), { className: "notice is-error", role: "alert" });
  retry.dataset.source = "";
  notice.append(`${text} `, retry);
  content.replaceChildren(notice);
}

function hide() {
  latest++;
  panel.hidden = true;
  setLoading(false);
  markCurrent(null);
  opener?.focus();
}

function close() {
  hide();
  if (history.state?.source) history.back();
}

function followHistory() {
  if (history.state?.source) openSource(history.state.source);
  else if (!panel.hidden) hide();
}

document.addEventListener("click", (event) => {
  const trigger = event.target.closest(TRIGGERS);
  if (!trigger || (trigger.href && (event.ctrlKey || event.metaKey))) return;
  event.preventDefault();
  if (!panel.contains(trigger)) opener = trigger;
  const source = addressOf(trigger).href;
  if (history.state?.source) history.replaceState({ source }, "");
  else if (onPhone.matches) history.pushState({ source }, "");
  openSource(source);
  panel.focus();
});
document.getElementById("close-panel").addEventListener("click", close);
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || panel.hidden || document.querySelector("dialog[open]")) return;
  event.preventDefault(); // Marks the key as handled, for other listeners.
  close();
}, true);
addEventListener("popstate", followHistory);
followHistory();
