import { query } from "./format.js";
import { logIn } from "./login.js";

class ApiError extends Error {
  /** The status is 0 when no answer came. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Relative, so that the page works behind a proxy's prefix. */
export const url = (path, values) => `api/v1${path}${query(values)}`;

export const get = (path, values, signal) => request("GET", url(path, values), { signal });

export const post = (path, json, signal) => request("POST", url(path), { json, signal });

/** Resolves to the answer's JSON. A 401 shows the login form, and the request is then made again. */
export async function request(method, address, options = {}) {
  for (;;) {
    try {
      return await send(method, address, options);
    } catch (error) {
      if (error.status !== 401) throw error;
      await logIn((token) => send("POST", url("/session"), { json: { token } }));
    }
  }
}

// XMLHttpRequest, because fetch cannot report an upload's progress.
function send(method, address, { json, file, signal, onProgress, timeoutMs = 0 }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const call = new XMLHttpRequest();
    const abort = () => call.abort();
    call.open(method, address);
    call.responseType = "json";
    call.timeout = timeoutMs;
    call.onload = () => {
      const message = call.response?.error?.message ?? `The server answered with status ${call.status}.`;
      if (call.status < 400) resolve(call.response);
      else reject(new ApiError(call.status, message));
    };
    call.onerror = call.ontimeout = () => reject(new ApiError(0, "The server cannot be reached."));
    call.onabort = () => reject(signal?.reason ?? new ApiError(0, "The request was stopped."));
    call.onloadend = () => signal?.removeEventListener("abort", abort);
    if (onProgress) call.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    signal?.addEventListener("abort", abort);
    if (json || file) call.setRequestHeader("Content-Type", json ? "application/json" : "application/octet-stream");
    call.send(json ? JSON.stringify(json) : file);
  });
}

export const wasAborted = (error) => error.name === "AbortError";

/** Each call of the result aborts the signal that the last call gave, so that a stale answer is never shown. */
export function latest(parent) {
  let controller;
  parent?.addEventListener("abort", () => controller?.abort());
  return () => {
    controller?.abort();
    controller = new AbortController();
    if (parent?.aborted) controller.abort();
    return controller.signal;
  };
}

export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    setTimeout(() => (signal.aborted ? reject(signal.reason) : resolve()), milliseconds);
  });
}
