// Keeps a console page's #live part current, often while work is under way and seldom otherwise.

const BUSY_MS = 2000;
const IDLE_MS = 20000;

async function refresh() {
  const shown = document.getElementById("live");
  try {
    if (document.hidden) return;
    const response = await fetch(location.href);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
    // Replacing it would lose the focus or the selection.
    const isInUse = shown.contains(document.activeElement) || !getSelection().isCollapsed;
    if (fresh && !isInUse) shown.replaceWith(fresh);
  } catch {
    // The server is unreachable; the next refresh tries again.
  } finally {
    schedule();
  }
}

function schedule() {
  const live = document.getElementById("live");
  if (live) setTimeout(refresh, "busy" in live.dataset ? BUSY_MS : IDLE_MS);
}

schedule();
