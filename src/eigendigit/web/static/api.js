// Calls to the server. A failure becomes an Error with a message fit to show, and perhaps a code.

export async function send(method, path, body, signal) {
  const isJson = body?.constructor === Object;
  let response;
  try {
    response = await fetch(`/api${path}`, {
      method,
      signal,
      headers: isJson ? { "Content-Type": "application/json" } : {},
      body: isJson ? JSON.stringify(body) : body,
    });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server does not answer. Is eigendigit serve still running?");
  }
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  throw Object.assign(new Error(answer.error), { code: answer.code });
}

export const call = async (method, path, body) => (await send(method, path, body)).json();

export async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}
