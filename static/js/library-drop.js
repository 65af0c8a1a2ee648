// Takes files that are dropped anywhere on a page of the library. Nothing is sent until a dialog, which says where
// they go and who will read them, has been confirmed.

import { droppedFiles } from "./dropped.js";
import { request } from "./requests.js";
import { showReaders, withinFolder } from "./upload-options.js";
import { announce, enqueue } from "./upload-queue.js";

const MOST_LISTED = 5;
const hint = document.getElementById("drop-hint");
const dialog = document.getElementById("drop-dialog");

const hasFiles = (event) => event.dataTransfer.types.includes("Files");
// A folder's row or a collection's tile, or else the page's own location.
const targetOf = (event) => event.target.closest?.("[data-destination]") ?? hint;

function pointAt(target) {
  document.querySelector(".is-drop-target")?.classList.remove("is-drop-target");
  target?.classList.add("is-drop-target");
  hint.hidden = !target;
  hint.firstElementChild.textContent = target?.dataset.destination ?? "";
}

async function confirmUpload(files, address, folder) {
  const url = new URL(address, location);
  url.searchParams.set("dropped", folder);
  dialog.innerHTML = await (await request(url)).text();
  const form = dialog.querySelector("form");
  const title = ngettext("Add %s file", "Add %s files", files.length);
  form.querySelector("h2").textContent = interpolate(title, [files.length]);
  showReaders(form);
  listPaths(form, files);
  form.addEventListener("input", () => listPaths(form, files));
  form.querySelector("[data-cancel]").addEventListener("click", () => dialog.close());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    dialog.close();
    enqueue(form, withinFolder(form, files));
    document.getElementById("upload-progress").scrollIntoView({ block: "nearest" });
  });
  dialog.showModal();
}

function listPaths(form, files) {
  const lines = withinFolder(form, files.slice(0, MOST_LISTED)).map(({ path }) => path);
  if (files.length > MOST_LISTED) lines.push(interpolate(gettext("And %s more."), [files.length - MOST_LISTED]));
  const items = lines.map((textContent) => Object.assign(document.createElement("li"), { textContent, dir: "auto" }));
  form.querySelector(".upload-paths").replaceChildren(...items);
  const hasArchive = files.some(({ path }) => /\.zip$/i.test(path));
  form.querySelector("[data-about-archives]").hidden = !(hasArchive && form.elements.into.value.trim());
}

document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  if (dialog.open) event.dataTransfer.dropEffect = "none";
  else pointAt(targetOf(event));
});
document.addEventListener("dragleave", (event) => event.relatedTarget || pointAt(null));
document.addEventListener("drop", async (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  pointAt(null);
  if (dialog.open) return;
  const address = targetOf(event).dataset.uploadUrl;
  const isOneItem = event.dataTransfer.items.length === 1;
  try {
    const files = await droppedFiles(event.dataTransfer);
    if (files.length) await confirmUpload(files, address, isOneItem ? files[0].folder : "");
    else announce(gettext("Nothing was sent, because that folder holds no files."));
  } catch (error) {
    announce(error.message);
  }
});
