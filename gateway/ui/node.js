// Requests to the node that served this page, with the key that the operator gave.

const KEY = "xerj-key";
const PATIENCE_MS = 60_000;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;
export const keepKey = (key) => sessionStorage.setItem(KEY, key.trim());
export const forgetKey = () => sessionStorage.removeItem(KEY);

/** Gives the reply's JSON. A failure has the node's reason, and its `status` if there was one. */
export async function ask(path, { body, isPoll } = {}) {
  const headers = { "content-type": "application/json" };
  if (hasKey()) headers.authorization = `ApiKey ${encodeURI(sessionStorage.getItem(KEY))}`;
  if (isPoll) headers["x-xerj-poll"] = "1";
  const request = {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers,
    signal: AbortSignal.timeout(isPoll ? PATIENCE_MS / 10 : PATIENCE_MS),
  };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The node does not answer; check that it is running.");
  });
  const reply = await response.json();
  if (response.ok) return reply;
  throw Object.assign(new Error(reply.error?.reason), { status: response.status });
}
