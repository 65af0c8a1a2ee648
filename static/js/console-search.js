// The console's search as a dialog. Without this script, the sidebar's link leads to the same search as a page.

import { request } from "./requests.js";

const TYPING_PAUSE_MS = 150;
const opener = document.getElementById("open-search");
const dialog = document.importNode(document.getElementById("search-dialog").content, true).firstElementChild;
const [input, found, status] = ["input", ".search-found", "[role=status]"].map((part) => dialog.querySelector(part));
let typing = 0;
let shownFor = null;

function open() {
  if (!dialog.isConnected) document.body.append(dialog);
  if (!dialog.open) dialog.showModal();
  input.focus();
  input.select();
  if (shownFor !== input.value) search();
}

// Returns whether the results of what is now typed are shown.
async function search() {
  const text = input.value;
  clearTimeout(typing);
  found.ariaBusy = "true";
  try {
    const html = await (await request(`${opener.href}?${new URLSearchParams({ q: text, dialog: 1 })}`)).text();
    if (text !== input.value) return false;
    if (text !== shownFor) {
      found.innerHTML = html;
      found.scrollTop = 0;
    }
    status.textContent = found.firstElementChild.dataset.summary;
    shownFor = text;
  } catch (error) {
    if (text !== input.value) return false;
    found.replaceChildren(Object.assign(document.createElement("p"), { className: "search-note", textContent: error.message }));
    status.textContent = error.message;
    shownFor = null;
  }
  found.ariaBusy = "false";
  return shownFor === text;
}

async function openFirst() {
  if ((shownFor === input.value || (await search())) && dialog.open) found.querySelector("a")?.click();
}

function move(step) {
  const stops = [input, ...found.querySelectorAll("a")];
  // From the field, the first result is marked already.
  const from = document.activeElement === input && step > 0 && stops.length > 2 ? 1 : stops.indexOf(document.activeElement);
  stops.at((from + step) % stops.length).focus();
}

const isShortcut = (event) => (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && event.key?.toLowerCase() === "k";

dialog.addEventListener("keydown", (event) => {
  if (!isShortcut(event)) event.stopPropagation(); // The page behind may have shortcuts of its own.
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    event.preventDefault();
    move(step);
  } else if (event.key === "Enter" && event.target === input) {
    event.preventDefault();
    openFirst();
  } else if (event.target.matches("a") && (event.key.length === 1 || event.key === "Backspace") && !event.ctrlKey && !event.metaKey) {
    input.focus();
  }
});
dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("button, a")) dialog.close();
});
input.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS);
});
opener.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  open();
});
document.addEventListener("keydown", (event) => {
  if (!isShortcut(event)) return;
  event.preventDefault();
  open();
});

const hint = opener.querySelector("kbd");
if (/Mac|iPhone|iPad/.test(navigator.platform)) hint.textContent = "⌘K";
hint.hidden = false;
