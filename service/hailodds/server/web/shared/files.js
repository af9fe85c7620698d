// Files coming in, by a dialog or a drop anywhere on the page, and going out.

import { byId, el } from "./dom.js";
import { showErrors } from "./errors.js";
import { Job } from "./job.js";
import { packFile, prepareToKeep, unpackFile } from "./memory.js";
import { notify, withdraw } from "./notices.js";

const zones = [];

/**
 * The file of one view. Its name shows in the element `<id>-name`. `receive` is given the file that
 * a new one replaced. A view's second zone takes the dropped files that `suit` it.
 */
export class DropZone {
  file;

  constructor(id, receive, suit = () => true) {
    this.input = byId(id);
    this.name = byId(`${id}-name`);
    Object.assign(this, { receive, suit });
    this.input.addEventListener("change", () => {
      const [file] = this.input.files;
      this.input.value = ""; // so that a mended file of the same name can be chosen again
      if (file) this.take(file);
    });
    zones.push(this);
  }

  hold(file) {
    this.file = file;
    this.name.textContent = file?.name ?? "";
    if (file) prepareToKeep(file);
  }

  take(file) {
    const previous = this.file;
    this.hold(file);
    this.receive(previous);
  }

  get state() {
    return packFile(this.file);
  }

  restore(packed) {
    if (!packed) return;
    this.hold(unpackFile(packed) || undefined);
    if (!this.file)
      this.name.textContent = `Choose ${packed.name} again: it was too large to keep.`;
  }
}

function dropped({ files }) {
  if (!files.length) return;
  const zone = zones.find(({ input, suit }) => !input.closest("[hidden]") && suit(files[0]));
  withdraw("drop");
  if (!zone) return notify("drop", `${files[0].name} was not read: this view takes no file now.`);
  if (files.length > 1) notify("drop", `One file at a time: ${files[0].name} is read.`);
  zone.take(files[0]);
}

/** Left to the browser, a file dropped on `page` would replace it. */
export function catchDrops(page) {
  const mark = (isOver) => document.body.classList.toggle("dragging", isOver);
  page.addEventListener("dragover", (event) => {
    event.preventDefault();
    mark(event.dataTransfer.types.includes("Files"));
  });
  page.addEventListener("dragleave", () => mark(false));
  page.addEventListener("drop", (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    mark(false);
    dropped(event.dataTransfer);
  });
}

/** A name for what is made from `file`. Its `marks` keep one download from replacing another. */
export function fileName(file, marks, ending) {
  const short = (mark) => mark.replace(/(T\d\d):(\d\d):\d\dZ$/, "$1$2Z");
  return `${[file.name.replace(/\.\w+$/, ""), ...marks.filter(Boolean).map(short)].join("-")}.${ending}`;
}

/** Make a button save the `{ blob, name }` that `fetch` gives, and show its progress meanwhile. */
export function downloadOnClick(button, errorSlot, fetch) {
  const job = new Job(button);
  const done = ({ blob, name }) => {
    const href = URL.createObjectURL(blob);
    el("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  button.addEventListener("click", () => {
    if (button.ariaBusy === "true") return;
    errorSlot.replaceChildren();
    job.run(fetch, { done, failed: (problems) => showErrors(problems, errorSlot) });
  });
}
