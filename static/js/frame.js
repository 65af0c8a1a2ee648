// The chat's frame: the sidebar and its search, the source panel, dialogs and shortcuts.

import "./panel.js";
import "./preview.js";
import { request } from "./requests.js";

const byId = (id) => document.getElementById(id);
const find = byId("find");
const TYPING_PAUSE_MS = 200;
let typing = 0;

async function listConversations() {
  const sought = find.value;
  const reply = await request(`${find.dataset.url}?${new URLSearchParams({ find: sought })}`).catch(() => null);
  const html = await reply?.text();
  if (!html || sought !== find.value) return;
  byId("conversations").innerHTML = html;
}

function showSidebar(isShown) {
  byId("menu").setAttribute("aria-expanded", isShown);
}

function searchConversations() {
  showSidebar(true);
  find.focus();
}

const showShortcuts = () => byId("shortcuts").showModal();
const shortcuts = { k: searchConversations, "shift o": () => byId("new").click(), "/": showShortcuts, "shift /": showShortcuts };

find.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(listConversations, TYPING_PAUSE_MS);
});
byId("menu").addEventListener("click", () => showSidebar(byId("menu").getAttribute("aria-expanded") !== "true"));
byId("show-shortcuts").addEventListener("click", showShortcuts);
document.addEventListener("focusin", ({ target }) => target.closest(".sidebar, #menu") || showSidebar(false));
document.addEventListener("click", ({ target }) => target.matches("[data-cancel]") && target.closest("dialog").close());
document.addEventListener("keydown", (event) => {
  const action = (event.ctrlKey || event.metaKey) && shortcuts[`${event.shiftKey ? "shift " : ""}${event.key.toLowerCase()}`];
  if (!action) return;
  event.preventDefault();
  action();
});
