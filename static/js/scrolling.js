// Keeps the newest text in view, until the reader scrolls up. Scrolling to the end resumes it.

const scroller = document.getElementById("scroller");
const latest = document.getElementById("latest");
const AT_END_PX = 4;
const FAR_PX = 120;
let isFollowing = true;
let lastTop = 0;

const distanceToEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

function notice() {
  if (distanceToEnd() < AT_END_PX) isFollowing = true;
  else if (scroller.scrollTop < lastTop) isFollowing = false;
  lastTop = scroller.scrollTop;
  latest.hidden = isFollowing || distanceToEnd() < FAR_PX;
}

export function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
  notice();
}

export function growing(change) {
  notice();
  change();
  if (isFollowing) scrollToEnd();
  else notice();
}

// Goes back to where a turn begins, unless the reader has scrolled or it is in view.
export function scrollToStartOf(turn) {
  if (isFollowing && turn.getBoundingClientRect().top < scroller.getBoundingClientRect().top) turn.scrollIntoView();
}

scroller.addEventListener("scroll", notice);
latest.addEventListener("click", scrollToEnd);
