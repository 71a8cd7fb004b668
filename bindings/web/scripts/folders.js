// The files beneath a dropped folder, each named by its path. Hidden ones are left out.

/**
 * Browsers have two ways to list a folder: handles and entries. Handles are used where they exist (Chromium), since its
 * entries list nothing on a `file://` page. Call this during the drop event, before any `await`.
 * @param {DataTransferItem & {getAsFileSystemHandle?: () => Promise<FileSystemHandle>}} dropped
 * @param {FileSystemEntry} entry
 */
async function filesInFolder(dropped, entry) {
  if (!dropped.getAsFileSystemHandle) return filesAtEntry(entry);
  return filesAtHandle(await dropped.getAsFileSystemHandle(), entry.name);
}

/** @param {FileSystemHandle} handle @param {string} path @returns {Promise<File[]>} */
async function filesAtHandle(handle, path) {
  if (handle.kind === "file") {
    const file = await /** @type {FileSystemFileHandle} */ (handle).getFile();
    return [new File([file], path)];
  }
  const found = [];
  for await (const inner of /** @type {FileSystemDirectoryHandle} */ (handle).values()) {
    if (!inner.name.startsWith(".")) found.push(await filesAtHandle(inner, `${path}/${inner.name}`));
  }
  return found.flat();
}

/** @param {FileSystemEntry} entry @returns {Promise<File[]>} */
async function filesAtEntry(entry) {
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return found.flat();
    for (const inner of batch) {
      if (!inner.name.startsWith(".")) found.push(await filesAtEntry(inner));
    }
  }
}
