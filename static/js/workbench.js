// The review screen: the source follows the citation in focus, and every step has a key.

import { openSource } from "./panel.js";
import { request } from "./requests.js";

const byId = (id) => document.getElementById(id);
const form = byId("verdict");
const shortcuts = byId("shortcuts");
const stops = () => [...document.querySelectorAll("[data-stop]")];
const isBeside = matchMedia("(min-width: 801px)");
let current = null;

function select(stop) {
  if (!stop || stop === current) return;
  current?.removeAttribute("aria-current");
  current = stop;
  stop.setAttribute("aria-current", "true");
  if (stop.dataset.stop && isBeside.matches) openSource(stop.dataset.stop);
}

function step(by) {
  const all = stops();
  const stop = all[Math.min(Math.max(all.indexOf(current) + by, 0), all.length - 1)];
  stop?.querySelector("details")?.setAttribute("open", "");
  stop?.focus();
}

const press = (root, selector) => root?.querySelector(selector)?.click();
const keys = {
  j: () => step(1),
  k: () => step(-1),
  1: () => press(current, "[value=supports]"),
  2: () => press(current, "[value=partly]"),
  3: () => press(current, "[value=does_not]"),
  x: () => press(current, "[name=evidence]"),
  r: () => press(form, "[name=result][value=right]"),
  p: () => press(form, "[name=result][value=partly]"),
  w: () => press(form, "[name=result][value=wrong]"),
  u: () => press(form, "[name=result][value=unanswerable]"),
  a: () => form.elements.cause.focus(),
  c: () => form.elements.correction.focus(),
  e: () => byId("make-case")?.click(),
  n: () => byId("following").click(),
};

async function findPassages() {
  const { value, dataset } = byId("look-for");
  const ticked = [...byId("found").querySelectorAll("li:has(:checked)")];
  try {
    byId("found").innerHTML = await (await request(`${dataset.url}?${new URLSearchParams({ q: value })}`)).text();
  } catch (error) {
    byId("found").replaceChildren(Object.assign(document.createElement("li"), { textContent: error.message }));
  }
  byId("found").prepend(...ticked);
}

// Sends one of the page's other forms without leaving it, which would lose a draft of the verdict.
async function submitInPlace(event) {
  event.preventDefault();
  const { action } = event.target;
  const reply = await fetch(action, { method: "POST", body: new FormData(event.target) }).catch(() => null);
  const page = new DOMParser().parseFromString(reply?.ok ? await reply.text() : "", "text/html");
  const failure = Object.assign(document.createElement("p"), {
    className: "notice is-error",
    role: "alert",
    textContent: gettext("That was not saved: the server is out of reach, or this answer is no longer open to you."),
  });
  byId("messages").replaceChildren(...(page.getElementById("messages")?.children ?? [failure]));
  byId("messages").scrollIntoView({ block: "nearest" });
}

for (const other of document.querySelectorAll("form[data-in-place]")) other.addEventListener("submit", submitInPlace);
document.addEventListener("focusin", ({ target }) => select(target.closest("[data-stop]")));
document.addEventListener("keydown", (event) => {
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const isTyping = event.target.matches("textarea, select, [type=text], [type=search]");
  let action = shortcuts.checked && !hasModifier && !isTyping ? keys[event.key] : null;
  if (event.key === "Enter" && event.target === byId("look-for")) action = findPassages;
  else if (event.key === "Enter" && hasModifier) action = () => form.requestSubmit();
  if (!action) return;
  event.preventDefault();
  action();
});
byId("find").addEventListener("click", findPassages);
shortcuts.checked = localStorage.shortcuts !== "off";
shortcuts.addEventListener("change", () => (localStorage.shortcuts = shortcuts.checked ? "on" : "off"));
select(stops()[0]);
