// The model server form: suggests the preset's values, and tests the connection.

import { post } from "./requests.js";

const form = document.getElementById("server");
const result = document.getElementById("result");
const presets = JSON.parse(document.getElementById("presets").textContent);
const { preset, url, test } = form.elements;
let suggested = "";
let round = 0; // An edit or a new test begins a new one, so that a late reply is dropped.

function suggest() {
  const chosen = presets[preset.value];
  suggested = chosen.url;
  url.placeholder = suggested && interpolate(gettext("Such as %s"), [suggested]);
  url.list.replaceChildren(...[chosen.url, chosen.other_url].filter(Boolean).map((address) => new Option(address)));
}

function show(className, textContent) {
  Object.assign(result, { className, textContent });
}

if (preset) {
  url.setAttribute("list", "addresses");
  suggest();
  preset.addEventListener("change", () => {
    // Keep an address that the admin typed.
    if (!url.value || url.value === suggested) url.value = presets[preset.value].url;
    suggest();
  });
}

form.addEventListener("input", () => {
  round += 1;
  show("", "");
});

test.addEventListener("click", async () => {
  const own = ++round;
  show("", gettext("Testing…"));
  try {
    const reply = await post(location.pathname, { ...Object.fromEntries(new FormData(form)), test: "1" });
    const findings = await reply.text();
    if (own === round) show("outcome", `${gettext("It works.")} ${findings}`);
  } catch (error) {
    if (own === round) show("outcome is-bad", error.message);
  }
});
