// Calls to the public API. Paths are relative, so that the page works behind a path prefix.

import { apiKey, askForKey } from "./key.js";
import { watched } from "./outage.js";

/** Faults in the API's own shape: each has a message, and may have a field, a line or an index. */
export class Problems extends Error {
  /** `status` is the HTTP status, 0 if nothing answered, and absent for the page's own faults. */
  constructor(errors, status) {
    super(errors[0].message);
    this.errors = errors;
    this.status = status;
  }
}

export const problem = (message, field) => new Problems([{ message, field }]);

const quoted = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** An option as a query parameter: a list is quoted as in CSV, and a mapping is key:value pairs. */
function spelled(value) {
  if (typeof value !== "object") return String(value);
  const items = Array.isArray(value) ? value : Object.entries(value).map((pair) => pair.join(":"));
  return items.map((item) => quoted(String(item))).join(",");
}

function address(path, query) {
  const given = Object.entries(query)
    .map(([name, value]) => [name, spelled(value ?? "")])
    .filter(([, text]) => text !== "");
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** A browser gives one error for a lost connection and for a file that changed on the disk. */
async function whyUnsent(file) {
  try {
    await file?.slice(0, 1).arrayBuffer();
    return new Problems([{ message: "The service could not be reached." }], 0);
  } catch {
    return problem(`${file.name} has changed or cannot be read. Choose it again.`);
  }
}

/** Unlike fetch, this can tell how much of a file has gone. */
const exchange = (path, { file, json, query = {}, accept, signal, progress }, key) =>
  new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const headers = {
      "Content-Type": file ? "application/octet-stream" : json && "application/json",
      Accept: accept,
      "X-API-Key": key,
    };
    request.open(file || json ? "POST" : "GET", address(path, query));
    for (const [name, value] of Object.entries(headers)) {
      if (value) request.setRequestHeader(name, value);
    }
    request.responseType = "blob";
    request.onload = () => resolve(request);
    request.onerror = request.onabort = reject;
    if (progress) request.upload.onprogress = ({ loaded }) => signal?.aborted || progress(loaded);
    signal?.addEventListener("abort", () => request.abort());
    request.send(file ?? (json && JSON.stringify(json)));
  });

/**
 * Send a `file` with its options in `query`, or `json`, or with neither, GET. The reply is a Blob.
 * Empty options are left out. `progress` is told the bytes sent so far.
 */
export async function call(path, request = {}) {
  const key = apiKey();
  const { status, response: body } = await watched(exchange(path, request, key)).catch(async () => {
    throw await whyUnsent(request.file);
  });
  if (status < 300) return body;
  if (status === 401) {
    await askForKey(key);
    return call(path, request);
  }
  // A proxy's error is not a problem document.
  const { detail, errors } = await new Response(body).json().catch(() => ({}));
  const message = detail ?? `The service answered with status ${status}.`;
  throw new Problems(errors?.length ? errors : [{ message }], status);
}

export async function callForJson(path, request) {
  const body = await call(path, { ...request, accept: "application/json" });
  return new Response(body).json().catch(() => {
    throw problem("Something other than the service answered, such as a login page.");
  });
}

export const exampleFile = async (name, signal) =>
  new File([await call(`examples/${name}`, { signal })], name);
