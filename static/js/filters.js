// The composer's filters: says which are set, and suggests documents as a name is typed.

import { request } from "./requests.js";

const filters = document.getElementById("filters");
const choices = document.getElementById("document-choices");
const fields = [...filters.querySelectorAll("[name]")];
const documentField = filters.querySelector("[name=document]");

const chosen = () => fields.filter((field) => field.value && (field.type !== "checkbox" || field.checked));

export function chosenFilters() {
  const values = {};
  for (const { name, value } of chosen()) (values[name] ??= []).push(value);
  return values;
}

function summarise() {
  const words = chosen().map((field) => {
    if (field.type === "checkbox") return field.value;
    const label = field.labels[0].textContent.toLowerCase();
    return `${label}: ${field.selectedOptions?.[0].textContent ?? field.value}`;
  });
  const summary = words.length ? interpolate(gettext("Search: %s"), [words.join(", ")]) : gettext("Search all documents");
  document.getElementById("filter-summary").textContent = summary;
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
