// A conversation: sends questions, and shows their answers as they stream.

import { attachedFiles } from "./attachments.js";
import { copy, showCopied } from "./clipboard.js";
import { edit, question, setQuestion, showProblem, takeQuestions } from "./composer.js";
import { takeFeedback } from "./feedback.js";
import { chosenFilters } from "./filters.js";
import { followAnswer } from "./follow.js";
import "./mentions.js";
import { addWords, patch } from "./patch.js";
import { post, request } from "./requests.js";
import { growing, scrollToEnd, scrollToStartOf } from "./scrolling.js";

const byId = (id) => document.getElementById(id);
const { conversation } = byId("composer").elements;
const thread = byId("thread");

let sending = false;
let runningTurn = null;

async function ask(text, edited = null, repeating = "") {
  if (sending || !text.trim()) return;
  byId("busy").hidden = !runningTurn;
  if (runningTurn) return;
  sending = true;
  showProblem("");
  try {
    const fields = { question: text, conversation: conversation.value, replacing: edited?.dataset.answer ?? "" };
    const reply = await (await post(byId("composer").action, { ...chosenFilters(), ...(await attachedFiles()), ...fields, repeating })).json();
    showConversation(reply);
    if (edited) replaceFrom(edited, reply.replaced);
    else if (question.value === text) setQuestion("");
    thread.insertAdjacentHTML("beforeend", reply.html);
    scrollToEnd();
    followLastTurn();
  } catch (error) {
    showProblem(error.message);
  } finally {
    sending = false;
  }
}

function askAgain(turn) {
  return ask(turn.querySelector(".question").textContent, null, turn.dataset.answer);
}

function replaceFrom(turn, folded) {
  while (turn.nextElementSibling) turn.nextElementSibling.remove();
  turn.outerHTML = folded;
  edit(null);
}

function showConversation({ conversation: id, title, url, list, actions }) {
  conversation.value = id;
  history.replaceState(history.state, "", url);
  document.title = `${title} · ${document.querySelector(".brand").textContent}`;
  byId("title").textContent = title;
  byId("welcome")?.remove();
  byId("lapsed")?.remove();
  byId("actions").innerHTML = actions;
  byId("conversations").innerHTML = list;
  byId("find").value = "";
}

function followLastTurn() {
  const turn = thread.lastElementChild;
  if (!turn?.dataset.stopUrl) return;
  setRunning(turn);
  announce(gettext("Looking for the answer."));
  followAnswer(turn.dataset.answer, turn.dataset.cursor, {
    onConnection: (isUp) => (byId("connection").hidden = isUp),
    onFrame({ events, html, finished }) {
      const answer = turn.querySelector(".answer");
      growing(() => (html ? patch(answer, html) : addWords(answer, events.map(({ text }) => text).join(""))));
      if (!finished) return;
      // These come too quickly to be read on the way.
      if (answer.querySelector(".is-quoted, [data-kind=calculation]")) scrollToStartOf(turn);
      turn.removeAttribute("aria-busy");
      setRunning(null);
      // Announced once, when complete, or a screen reader would restart at each piece.
      const spoken = turn.querySelectorAll(".unsure, .answer-text, .answer > .notice, .ending, .doubts summary");
      announce([...spoken].map((part) => part.innerText).join(" "));
    },
  });
}

function setRunning(turn) {
  if (document.activeElement.matches("#send, #stop, body")) question.focus();
  runningTurn = turn;
  byId("busy").hidden = true;
  byId("send").hidden = Boolean(turn);
  byId("stop").hidden = !turn;
}

function announce(text) {
  byId("announcer").textContent = text;
}

async function copyAnswer(button) {
  await copy(await (await request(button.dataset.copyAnswer)).text());
  showCopied(button);
}

function rename() {
  const form = byId("rename").querySelector("form");
  form.action = byId("more").action;
  form.elements.title.value = byId("title").textContent;
  byId("rename").showModal();
  form.elements.title.select();
}

const stop = () => post(runningTurn.dataset.stopUrl);
const clicks = {
  "#stop": stop,
  "[data-rename]": rename,
  "[data-copy-answer]": copyAnswer,
  "[data-suggestion]": (button) => ask(button.dataset.suggestion),
  "[data-edit]": (button) => edit(button.closest(".turn")),
  "[data-ask-again]": (button) => askAgain(button.closest(".turn")),
};

document.addEventListener("click", ({ target }) => {
  for (const [selector, action] of Object.entries(clicks)) {
    if (target.closest(selector)) action(target.closest(selector))?.catch((error) => showProblem(error.message));
  }
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  if (event.shiftKey) question.focus();
  else if (runningTurn && event.target === question) stop().catch((error) => showProblem(error.message));
});

if (thread.childElementCount) scrollToEnd();
const linked = byId(location.hash.slice(1));
linked?.closest("details")?.setAttribute("open", "");
linked?.scrollIntoView();
takeQuestions(ask);
takeFeedback(thread, showProblem);
followLastTurn();
