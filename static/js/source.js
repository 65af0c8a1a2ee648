// The source viewer's controls, in the panel or on its own page.

import "./clipboard.js";

export function revealPassage(root) {
  root.querySelector(".source-body :is(mark, .highlight)")?.scrollIntoView({ block: "center", inline: "center" });
}

document.addEventListener("click", (event) => {
  const sheet = event.target.closest(".sheet");
  if (sheet) {
    sheet.classList.toggle("is-zoomed");
    revealPassage(sheet.closest(".source"));
  }
});

document.addEventListener("keydown", ({ key, target }) => {
  const rel = { "[": "prev", "]": "next" }[key];
  if (rel) target.closest(".panel, .source-page")?.querySelector(`[rel=${rel}]`)?.click();
});
