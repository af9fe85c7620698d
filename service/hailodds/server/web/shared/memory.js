// Keeping the user's work through Back and a reload. Nothing outlasts the browser tab.

const MAX_KEPT_BYTES = 1_000_000; // three such files fit the 5 MB that browsers allow

/** Returns what `state` gave when this tab last left the page. */
export function remember(name, state) {
  addEventListener("pagehide", () => sessionStorage.setItem(name, JSON.stringify(state())));
  return JSON.parse(sessionStorage.getItem(name));
}

const storable = new WeakMap();

/** Read a file now, since leaving the page allows no time to. */
export function prepareToKeep(file) {
  if (file.size > MAX_KEPT_BYTES) return;
  const reader = new FileReader();
  reader.addEventListener("load", () => storable.set(file, reader.result.split(",").at(-1)));
  reader.readAsDataURL(file);
}

export const packFile = (file) => file && { name: file.name, base64: storable.get(file) };

/** Nothing, for a file that was too large to keep. */
export function unpackFile({ name, base64 }) {
  return base64 && new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt())], name);
}
