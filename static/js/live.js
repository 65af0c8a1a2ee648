// Keeps a console page's #live part current, often while work is under way and seldom otherwise.
// Ticks and the focus are kept on elements that have an id.

const BUSY_MS = 2000;
const IDLE_MS = 20000;
let timer = 0;
let dueAt = Infinity;
let shownHtml = "";

async function refresh() {
  dueAt = Infinity;
  try {
    if (document.hidden) return;
    const response = await fetch(location.href, { headers: { "X-Live-Refresh": "1" } });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
    if (fresh && fresh.outerHTML !== shownHtml) show(fresh);
  } catch {
    // The server is unreachable; the next refresh tries again.
  } finally {
    schedule();
  }
}

function show(fresh) {
  const shown = document.getElementById("live");
  const focused = shown.contains(document.activeElement) ? document.activeElement : null;
  const isTyping = focused?.matches("input:not([type=checkbox]), textarea, select");
  // Replacing it would lose the focus, a click or the selected text.
  if (isTyping || (focused && !focused.id) || shown.matches(":active") || !getSelection().isCollapsed) return;
  const edited = [...shown.querySelectorAll("input[id]")].filter((box) => box.checked !== box.defaultChecked);
  shownHtml = fresh.outerHTML;
  shown.replaceWith(fresh);
  for (const { id, checked } of edited) Object.assign(document.getElementById(id) ?? {}, { checked });
  if (focused) document.getElementById(focused.id)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("live:refreshed"));
}

// Sets the next refresh, unless one is due earlier.
function schedule(delay) {
  const live = document.getElementById("live");
  if (!live) return;
  delay ??= "busy" in live.dataset ? BUSY_MS : IDLE_MS;
  if (performance.now() + delay >= dueAt) return;
  dueAt = performance.now() + delay;
  clearTimeout(timer);
  timer = setTimeout(refresh, delay);
}

document.addEventListener("live:outdated", () => schedule(BUSY_MS / 2));
schedule();
