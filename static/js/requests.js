// Fetch helpers that throw an Error whose message can be shown to the user.

export async function request(url, options = {}) {
  let response;
  try {
    response = await fetch(url, { ...options, headers: { Accept: "application/json" } });
  } catch {
    throw new Error(gettext("The server cannot be reached. Try again in a moment."));
  }
  if (response.redirected) throw new Error(gettext("You have been signed out. Reload the page to sign in."));
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new Error(reply.detail ?? interpolate(gettext("The server replied with status %s."), [response.status]));
}

export function post(url, fields = {}) {
  const body = new FormData();
  body.set("csrfmiddlewaretoken", document.querySelector("[name=csrfmiddlewaretoken]").value);
  for (const [name, value] of Object.entries(fields)) {
    for (const each of [value].flat()) body.append(name, each);
  }
  return request(url, { method: "POST", body });
}
