// The question box, which also edits an earlier question.

const composer = document.getElementById("composer");
const editing = document.getElementById("editing");
const problem = document.getElementById("problem");
export const { question } = composer.elements;
let edited = null;
let draft = "";

export function showProblem(text) {
  Object.assign(problem, { textContent: text, hidden: !text });
}

export function setQuestion(text) {
  question.value = text;
  fit();
}

export function edit(turn) {
  if (!edited) draft = question.value;
  edited = turn;
  editing.hidden = !turn;
  setQuestion(turn ? turn.querySelector(".question").textContent : draft);
  question.focus();
}

function fit() {
  question.style.height = "auto";
  question.style.height = `${question.scrollHeight}px`;
}

export function takeQuestions(onQuestion) {
  composer.addEventListener("submit", (event) => {
    event.preventDefault();
    onQuestion(question.value, edited);
  });
}

editing.querySelector("button").addEventListener("click", () => edit(null));
question.addEventListener("input", fit);
question.addEventListener("keydown", (event) => {
  const last = [...document.querySelectorAll("[data-edit]")].at(-1);
  if (event.isComposing) return;
  if (event.key === "Enter" && !event.shiftKey) composer.dispatchEvent(new Event("submit", { cancelable: true }));
  else if (event.key === "ArrowUp" && !question.value && last) edit(last.closest(".turn"));
  else if (event.key === "Escape" && edited) edit(null);
  else return;
  event.preventDefault();
});
