// The public API. The key lasts as long as the tab, and is sent in a header only.

const KEY = "precedent-key";

export class ApiError extends Error {
  /** @param {number} status @param {string} detail */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @returns {boolean} */
export function isSignedIn() {
  return sessionStorage.getItem(KEY) !== null;
}

/** @param {string | null} key @returns {void} */
export function setKey(key) {
  if (key === null) sessionStorage.removeItem(KEY);
  else sessionStorage.setItem(KEY, key);
}

/**
 * A GET, or a POST if there is a body.
 * @template T
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(path, body) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${sessionStorage.getItem(KEY)}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new ApiError(0, "The service cannot be reached.")));
  const json = await response.json().catch(() => ({ detail: `The service answered ${response.status}.` }));
  if (!response.ok) throw new ApiError(response.status, json.detail);
  return json;
}

/** @param {string} id @returns {string} */
export function chargePath(id) {
  return `/v1/charges/${encodeURIComponent(id)}`;
}
