// How the user supplies files: with the browser's file dialog, or by drag and drop.

const picker = /** @type {HTMLInputElement} */ (byId("picker"));

/** @param {File} file @returns {Item} */
function fileItem(file) {
  return { name: file.name, isFolder: false, files: [file] };
}

/** Opens the browser's dialog. @param {Way} way */
function pick(way) {
  picker.onchange = () => openItems(way, Array.from(picker.files ?? [], fileItem));
  picker.value = "";
  picker.click();
}

/** @param {DataTransferItem} dropped @returns {Promise<Item>} */
async function droppedItem(dropped) {
  const entry = dropped.webkitGetAsEntry();
  if (entry?.isDirectory) return { name: entry.name, isFolder: true, files: await filesInFolder(dropped, entry) };
  // A file that is dropped on the report's frame has that frame's `File` class, and would fail the
  // `instanceof File` test in `filesFor`. So it is wrapped in a `File` of this window.
  const file = /** @type {File} */ (dropped.getAsFile());
  return fileItem(new File([file], file.name, { lastModified: file.lastModified }));
}

/** @param {Window} target the page, or the frame of the report */
function acceptDrops(target) {
  target.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  target.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  target.addEventListener("drop", (event) => {
    document.body.classList.remove("dragging");
    const dropped = Array.from(event.dataTransfer?.items ?? []).filter((item) => item.kind === "file");
    if (dropped.length === 0) return;
    event.preventDefault();
    openItems("dropped", Promise.all(dropped.map(droppedItem)));
  });
}
