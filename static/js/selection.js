// Ticking rows in the library: all at once, or a range with Shift. The bar says how many documents that makes.

const form = document.getElementById("selection");
const across = form.elements.select_across;
const boxes = () => [...form.querySelectorAll("[name=_selected_action]")];
let lastId = "";

function update() {
  const ticked = boxes().filter((box) => box.checked);
  const isWholePage = ticked.length === boxes().length;
  const all = document.getElementById("select-page");
  if (all) Object.assign(all, { checked: isWholePage, indeterminate: ticked.length > 0 && !isWholePage });
  const count = ticked.reduce((sum, box) => sum + Number(box.dataset.count), 0);
  const counted = interpolate(ngettext("%s document selected", "%s documents selected", count), [count]);
  const words = across?.checked ? gettext("All selected") : counted;
  const line = document.getElementById("selected");
  if (line.textContent !== words) line.textContent = words;
}

form.addEventListener("click", ({ target, shiftKey }) => {
  if (target.type !== "checkbox") return;
  let affected = boxes();
  if (affected.includes(target)) {
    const last = shiftKey ? affected.findIndex(({ id }) => id === lastId) : -1;
    const here = affected.indexOf(target);
    affected = last < 0 ? [] : affected.slice(Math.min(last, here), Math.max(last, here) + 1);
    lastId = target.id;
  }
  for (const box of affected) box.checked = target.checked;
  if (across && !target.checked) across.checked = false;
  update();
});
form.addEventListener("keydown", (event) => {
  const menu = form.querySelector("details[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.firstElementChild.focus();
  }
  // Enter would press the first action's button.
  if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
});
form.addEventListener("reset", () => setTimeout(update));
document.addEventListener("live:refreshed", update);
addEventListener("pageshow", update);
update();
