// Rating an answer, and flagging it for review.

import { patch } from "./patch.js";
import { post } from "./requests.js";

const dialog = document.getElementById("flag");
const form = dialog.querySelector("form");
const problem = dialog.querySelector("[role=alert]");
let flagging = null;

async function send(footer, fields) {
  const { html } = await (await post(footer.dataset.feedback, fields)).json();
  patch(footer.closest(".answer"), html);
}

export function takeFeedback(thread, onProblem) {
  thread.addEventListener("click", async ({ target }) => {
    const button = target.closest("[data-rating], [data-flag]");
    if (!button) return;
    const footer = button.closest("[data-feedback]");
    const { rating } = button.dataset;
    if (rating) {
      const isTakenBack = button.getAttribute("aria-pressed") === "true";
      await send(footer, { rating: isTakenBack ? "" : rating }).catch((error) => onProblem(error.message));
      footer.querySelector(`[data-rating=${rating}]`).focus();
      return;
    }
    flagging = footer;
    problem.hidden = true;
    form.reset();
    dialog.showModal();
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await send(flagging, Object.fromEntries(new FormData(form)));
    dialog.close();
  } catch (error) {
    Object.assign(problem, { textContent: error.message, hidden: false });
  }
});
