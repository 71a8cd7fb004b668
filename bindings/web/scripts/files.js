// The files that have been given, and the ways to give them.

/** @typedef {"files" | "newerFiles" | "schemaFiles"} Role */

/** With `newerFiles`, the page shows a diff whose old side is `files`. @type {Record<Role, File[]>} */
const given = { files: [], newerFiles: [], schemaFiles: [] };
const picker = /** @type {HTMLInputElement} */ (byId("picker"));
/** A descriptor set with any other ending is added with the button. */
const SCHEMA_ENDING = /\.(proto|protoset|desc|dsc|fds)$/i;

/** Adds files to the schema. Each takes the place of an earlier one of its name. @param {File[]} files */
function addSchema(files) {
  const kept = given.schemaFiles.filter((old) => files.every((file) => file.name !== old.name));
  given.schemaFiles = [...kept, ...files];
}

/** Takes files that were given together. Several inputs are one side, which sums them. @param {File[]} files @param {boolean} areNewer */
function take(files, areNewer) {
  const inputs = files.filter((file) => !SCHEMA_ENDING.test(file.name));
  addSchema(files.filter((file) => !inputs.includes(file)));
  if (!inputs.length) return;
  if (areNewer) {
    given.newerFiles = inputs;
  } else {
    given.files = inputs;
    given.newerFiles = [];
    resetMenus();
  }
}

/** @param {Role} list */
function remove(list) {
  if (list === "files") {
    given.files = given.newerFiles;
    given.newerFiles = [];
  } else {
    given[list] = [];
  }
  if (list === "schemaFiles") resetMenus();
}

/** Lists the files above the report. @param {() => void} onRemoved */
function listFiles(onRemoved) {
  /** @type {[Role, string][]} */
  const roles = [["files", given.newerFiles.length ? "old" : ""], ["newerFiles", "new"], ["schemaFiles", "schema"]];
  const items = roles.filter(([list]) => given[list].length).map(([list, role]) => {
    const names = given[list].map((file) => file.name).join(", ");
    const item = document.createElement("li");
    const button = Object.assign(document.createElement("button"), { textContent: "×", ariaLabel: `Remove ${names}` });
    button.onclick = () => {
      remove(list);
      onRemoved();
    };
    if (role) item.append(Object.assign(document.createElement("span"), { textContent: role, className: "faint" }));
    item.append(Object.assign(document.createElement("span"), { textContent: names, title: names, className: "name" }), button);
    return item;
  });
  byId("files").replaceChildren(...items);
}

/** Opens the browser's dialog. @param {(files: File[]) => void} use */
function pick(use) {
  picker.onchange = () => use([...(picker.files ?? [])]);
  picker.value = "";
  picker.click();
}

/** @param {Window} target the page, or the frame of the report @param {(files: File[]) => void} use */
function acceptDrops(target, use) {
  target.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  target.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  target.addEventListener("drop", (event) => {
    document.body.classList.remove("dragging");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    use([...event.dataTransfer.files]);
  });
}
