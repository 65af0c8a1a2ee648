// The page that adds documents. Files are sent as soon as they are chosen or dropped.

import { chosenFiles, droppedFiles } from "./dropped.js";
import { showReaders, withinFolder } from "./upload-options.js";
import { announce, enqueue } from "./upload-queue.js";

const form = document.getElementById("upload");
const zone = document.getElementById("drop-zone");

function add(files) {
  if (form.elements.collection.value) return enqueue(form, withinFolder(form, files));
  announce(gettext("Nothing was sent. Choose a collection first."));
  form.elements.collection.focus();
}

showReaders(form);
form.addEventListener("submit", (event) => event.preventDefault());
for (const input of form.querySelectorAll("[type=file]")) {
  input.addEventListener("change", () => {
    add(chosenFiles(input));
    input.value = "";
  });
}
// On the whole page, since a file dropped beside the zone would otherwise replace the page.
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  zone.classList.add("is-over");
});
document.addEventListener("dragleave", () => zone.classList.remove("is-over"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  zone.classList.remove("is-over");
  droppedFiles(event.dataTransfer).then(add);
});
