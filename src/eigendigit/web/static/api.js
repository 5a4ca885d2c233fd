// Calls to the server. A failure is an Error with a message fit to show, and the answer's other keys.

const PASSING = [0, 401, 421, 507]; // no server, another one, or a full disk: it is worth trying again
let workId = null;

// From now on each call names this work, so that a server of another one refuses it.
export const keepTo = (id) => (workId = id);

export const urlOf = (path) => `/api${path}${workId ? `${path.includes("?") ? "&" : "?"}work=${workId}` : ""}`;

export async function send(method, path, body, signal) {
  const isJson = body?.constructor === Object;
  const headers = isJson ? { "Content-Type": "application/json" } : {};
  const response = await fetch(urlOf(path), { method, signal, headers, body: isJson ? JSON.stringify(body) : body }).catch(silence);
  if (response.ok) return response;
  const { error, ...more } = await response.json().catch(() => ({ error: response.statusText }));
  throw failure(error, response.status, more);
}

export const call = async (...request) => (await send(...request)).json().catch(silence);

export function multipart(parts) {
  const data = new FormData();
  for (const entry of Object.entries(parts)) data.append(...entry);
  return data;
}

const failure = (message, status, more) => Object.assign(new Error(message), more, { status, mayPass: PASSING.includes(status) });

function silence() {
  throw failure("The server does not answer. Is eigendigit serve still running?", 0);
}
