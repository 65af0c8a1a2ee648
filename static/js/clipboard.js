// Copies text, and the address of any link that is marked with data-copy.

export async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // The Clipboard API needs HTTPS.
  const focused = document.activeElement;
  const box = Object.assign(document.createElement("textarea"), { value: text, className: "visually-hidden" });
  document.body.append(box);
  box.select();
  document.execCommand("copy");
  box.remove();
  focused.focus();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-copy]");
  if (!link) return;
  event.preventDefault();
  copy(link.href).then(() => (link.textContent = gettext("Link copied")), () => open(link.href));
});
