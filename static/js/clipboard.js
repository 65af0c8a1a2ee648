// Copies text, the code under a data-copy-code button, and the address of any link that is marked with data-copy.

const SHOWN_MS = 1500;

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    copyByCommand(text); // The Clipboard API needs HTTPS, and may be refused.
  }
}

function copyByCommand(text) {
  const focused = document.activeElement;
  const box = Object.assign(document.createElement("textarea"), { value: text, className: "visually-hidden" });
  // A copied selection may have its spaces changed, so the text is handed over directly.
  box.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  });
  document.body.append(box);
  box.select();
  const isCopied = document.execCommand("copy");
  box.remove();
  focused.focus({ preventScroll: true });
  if (!isCopied) throw new Error(gettext("The browser would not copy it."));
}

export function showCopied(button, message = gettext("Copied")) {
  const announcer = document.getElementById("announcer");
  announcer.textContent = button.dataset.done = message;
  setTimeout(() => {
    delete button.dataset.done;
    if (announcer.textContent === message) announcer.textContent = ""; // Or the next would not be announced.
  }, SHOWN_MS);
}

async function copyCode(button) {
  const code = button.closest(".code").querySelector("code");
  try {
    await copy(code.textContent);
    showCopied(button);
  } catch {
    getSelection().selectAllChildren(code);
    showCopied(button, gettext("Selected; copy it yourself"));
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-copy-code]");
  if (button) copyCode(button);
  const link = event.target.closest("[data-copy]");
  if (!link) return;
  event.preventDefault();
  copy(link.href).then(() => (link.textContent = gettext("Link copied")), () => open(link.href));
});
