// Sends the chosen files one after another, and shows the progress of each.

import { chosenFiles, droppedFiles } from "./dropped.js";
import { post } from "./requests.js";

const POLL_MS = 700;
const MOST_PER_POLL = 500;
const UNSENT = ["waiting", "uploading"];
const UNREAD = ["queued", "processing"];

const form = document.getElementById("upload");
const zone = document.getElementById("drop-zone");
const uploads = [];
const replaced = new Set();
let sending = Promise.resolve();

const NAMES = {
  waiting: gettext("Waiting"),
  uploading: gettext("Uploading"),
  queued: gettext("Queued"),
  processing: gettext("Processing"),
  ready: gettext("Ready"),
  failed: gettext("Failed"),
  left_out: gettext("Left out"),
};
const having = (statuses) => uploads.filter((upload) => statuses.includes(upload.status));

function add(files) {
  if (!form.elements.collection.value) {
    document.getElementById("summary").textContent = gettext("Nothing was sent. Choose a collection first.");
    form.elements.collection.focus();
    return;
  }
  // Taken now, so that choosing another collection does not redirect files still waiting.
  const chosen = new FormData(form);
  const options = Object.fromEntries(["collection", "groups", "users"].map((name) => [name, chosen.getAll(name)]));
  for (const { file, folder, path } of files) {
    const upload = { row: document.getElementById("upload-row").content.firstElementChild.cloneNode(true) };
    upload.row.querySelector(".name").textContent = path;
    document.getElementById("uploads").append(upload.row);
    uploads.push(upload);
    show(upload, "waiting");
    sending = sending.then(() => send(upload, file, { ...options, folder, path }));
  }
}

async function send(upload, file, options) {
  show(upload, "uploading");
  try {
    const limit = Number(form.dataset.maxBytes);
    const opening = await file?.slice(0, 1).arrayBuffer().catch(() => null);
    if (!opening) throw new Error(gettext("The browser cannot open this; check that you may read it."));
    const tooLarge = gettext("The file is larger than the limit of %s MB; split it into parts.");
    if (file.size > limit) throw new Error(interpolate(tooLarge, [limit / 2 ** 20]));
    const reply = await (await post(form.action, { ...options, file })).json();
    if (reply.left_out) return show(upload, "left_out", reply.left_out);
    upload.id = reply.id;
    upload.isUnchanged = reply.is_unchanged;
    upload.readers = interpolate(gettext("Readers: %s."), [reply.readers]);
    upload.notices = reply.warnings;
    Object.assign(upload.row.querySelector(".name"), { href: reply.url, textContent: reply.path });
    listReplaced(reply.replaced);
    show(upload, "queued", upload.readers);
  } catch (error) {
    show(upload, "failed", error.message);
  }
}

async function poll() {
  const unread = having(UNREAD).slice(0, MOST_PER_POLL);
  try {
    if (!unread.length) return;
    const reports = await (await post(form.dataset.progressUrl, { ids: unread.map(({ id }) => id).join() })).json();
    for (const upload of unread.filter(({ id }) => id in reports)) {
      const { status, error, version, chunks, members } = reports[upload.id];
      const warnings = [...new Set([...upload.notices, ...reports[upload.id].warnings])];
      if (!upload.isUnchanged) listReplaced(reports[upload.id].replaced);
      const facts = members.length
        ? interpolate(ngettext("Version %s, %s file.", "Version %s, %s files.", members.length), [version, members.length])
        : interpolate(ngettext("Version %s, %s passage.", "Version %s, %s passages.", chunks), [version, chunks]);
      upload.row.querySelector(".detail").classList.toggle("has-warning", warnings.length > 0);
      show(upload, status, status === "ready" ? [facts, upload.readers, ...warnings].join(" ") : (error ?? upload.readers));
    }
  } catch (error) {
    document.getElementById("summary").textContent = error.message;
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

function listReplaced(paths) {
  for (const path of paths) replaced.add(path);
  const line = document.getElementById("replaced");
  line.hidden = !replaced.size;
  line.textContent = interpolate(gettext("Replaced with a new version: %s"), [[...replaced].join(", ")]);
}

function show(upload, status, detail = "") {
  upload.status = status;
  upload.row.dataset.status = status;
  upload.row.querySelector(".detail").textContent = detail;
  const badge = upload.row.querySelector(".badge");
  badge.className = `badge is-${status}`;
  badge.textContent = NAMES[status];
  const failed = having(["failed"]).length;
  const wording = failed ? gettext("%s of %s ready, %s failed") : gettext("%s of %s ready");
  const summary = interpolate(wording, [having(["ready"]).length, uploads.length, failed]);
  const line = document.getElementById("summary");
  if (line.textContent !== summary) line.textContent = summary;
}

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
addEventListener("beforeunload", (event) => {
  if (having(UNSENT).length) event.preventDefault();
});

poll();
