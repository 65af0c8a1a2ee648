// Sends files one after another, and shows the progress of each.

import { post } from "./requests.js";

const POLL_MS = 700;
const MOST_PER_POLL = 500;
const UNSENT = ["waiting", "uploading"];
const UNREAD = ["queued", "processing"];

const uploads = [];
const replaced = new Set();
let sending = Promise.resolve();
let progressUrl = "";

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

export function announce(message) {
  const line = document.getElementById("summary");
  if (line.textContent !== message) line.textContent = message;
}

// Sends the files to the collection and the readers that the form names.
export function enqueue(form, files) {
  progressUrl = form.dataset.progressUrl;
  // Taken now, so that choosing another collection does not redirect files still waiting.
  const chosen = new FormData(form);
  const options = Object.fromEntries(["collection", "groups", "users"].map((name) => [name, chosen.getAll(name)]));
  for (const { file, folder, path } of files) {
    const upload = { row: document.getElementById("upload-row").content.firstElementChild.cloneNode(true) };
    upload.row.querySelector(".name").textContent = path;
    document.getElementById("uploads").append(upload.row);
    document.getElementById("uploads").hidden = false;
    uploads.push(upload);
    show(upload, "waiting");
    sending = sending.then(() => send(form, upload, file, { ...options, folder, path }));
  }
}

async function send(form, upload, file, options) {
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
    document.dispatchEvent(new Event("live:outdated"));
  } catch (error) {
    show(upload, "failed", error.message);
  }
}

async function poll() {
  const unread = having(UNREAD).slice(0, MOST_PER_POLL);
  try {
    if (!unread.length) return;
    const reports = await (await post(progressUrl, { ids: unread.map(({ id }) => id).join() })).json();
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
    announce(error.message);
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
  announce(interpolate(wording, [having(["ready"]).length, uploads.length, failed]));
  // Each file takes two steps: being sent, and being read.
  const left = 2 * having(UNSENT).length + having(UNREAD).length;
  const bar = document.querySelector("#upload-progress progress");
  Object.assign(bar, { max: 2 * uploads.length, value: 2 * uploads.length - left, hidden: !left });
}

addEventListener("beforeunload", (event) => {
  if (having(UNSENT).length) event.preventDefault();
});

poll();
