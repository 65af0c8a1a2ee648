// The composer's filters: says which are set, and suggests documents as a name is typed.

import { request } from "./requests.js";

const filters = document.getElementById("filters");
const choices = document.getElementById("document-choices");
const fields = [...filters.querySelectorAll("[name]")];
const documentField = filters.querySelector("[name=document]");

export const chosenFilters = () => Object.fromEntries(fields.map(({ name, value }) => [name, value]));

function summarise() {
  const words = fields.filter(({ value }) => value).map((field) => {
    const label = field.labels[0].textContent.toLowerCase();
    return `${label}: ${field.selectedOptions?.[0].textContent ?? field.value}`;
  });
  document.getElementById("filter-summary").textContent = words.length ? `with ${words.join(", ")}` : "all documents";
}

async function suggest() {
  const typed = documentField.value;
  const reply = await request(`${choices.dataset.url}?${new URLSearchParams({ q: typed })}`).catch(() => null);
  if (!reply || typed !== documentField.value) return;
  choices.replaceChildren(...(await reply.json()).documents.map(({ title, path }) => new Option(title, path)));
}

filters.addEventListener("input", summarise);
documentField.addEventListener("input", suggest);
documentField.addEventListener("focus", suggest);
summarise();
