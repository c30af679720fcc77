// Calls the node that served the page. The token lives only as long as the tab.

// A read may take 3 s while a leader hangs.
const readPatience = 5000;

// Failure has the status of the reply, or 0 if none came.
class Failure extends Error {
  constructor(status, message, body, withToken) {
    super(message);
    Object.assign(this, { status, body, withToken });
  }

  // An order that failed like this may still have been carried out.
  get doubtful() {
    return this.status === 0 || this.status >= 500;
  }
}

export const hasToken = () => sessionStorage.getItem("token") !== null;

export function signIn(token, name) {
  sessionStorage.setItem("token", token);
  sessionStorage.setItem("name", name);
}

export const signOut = () => sessionStorage.clear();

async function call(path, options, headers) {
  headers["Syncer-User"] = sessionStorage.getItem("name") || "console";
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  let response, body;
  try {
    response = await fetch(`v1/${path}`, { ...options, headers });
    body = await response.json();
  } catch {
    if (!response || response.ok) throw new Failure(0, "the node gave no answer");
  }
  if (!response.ok) throw new Failure(response.status, body?.error ?? `the answer was HTTP ${response.status}`, body, "Authorization" in headers);
  return body;
}

export const get = (path, patience = readPatience) => call(path, { signal: AbortSignal.timeout(patience) }, {});

export const post = (path, body = {}) =>
  call(path, { method: "POST", body: JSON.stringify(body) }, { "Content-Type": "application/json" });

export const pipelinePath = (name, rest) => `pipelines/${encodeURIComponent(name)}/${rest}`;
