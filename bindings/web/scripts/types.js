// The data that the scripts share. The scripts of this folder are joined into one.

/**
 * A file, or a folder with the files beneath it.
 * @typedef {{name: string, isFolder: boolean, files: File[]}} Item
 */

/**
 * How items were given, which decides what counts as a schema.
 * @typedef {"dropped" | "opened" | "addedAsSchema"} Way
 */

/**
 * What the engine has found an item to be. `src/given.rs` explains it.
 * @typedef {{input: {fingerprint: string}} | {schema: {names: string[], types: string[], problems: string[]}}} Sorted
 */

/** @typedef {{file: File, fingerprint: string}} Input */

/**
 * The inputs that were given together, and their result once they have been measured.
 * @typedef {{inputs: Input[], saved?: {file: File, reading: Reading}}} Side
 */

/**
 * A file, an archive or a folder that was added as a schema. Its files are copies in memory.
 * @typedef {{name: string, files: File[], types: string[], problems: string[]}} Schema
 */

/** @typedef {{keys: string[], width: string, type: string | null, raw: boolean, cost: string | null, ignoresSchemas: boolean}} Choices */

/**
 * The settings that a result was measured with. `schemas` is a hash of the schema files.
 * @typedef {{choices: Choices, schemas: string}} Reading
 */

/**
 * All that the toolbar shows. A view is never changed, so an earlier one can be gone back to.
 * @typedef {object} View
 * @property {Side | null} side the files that are open. In a diff it is the new side
 * @property {Side | null} last what was open before. In a diff it is the old side
 * @property {boolean} isDiff
 * @property {Schema[]} schemas
 * @property {Choices} choices
 * @property {string[]} offeredTypes full names, best fit first
 * @property {[string, string][]} offeredKeys each key, with a description of what it splits
 */

/**
 * What the user has changed in a view. `src/question.rs` says which choices each change may clear.
 * @typedef {"files" | "schemas" | "sides" | "type" | "choice"} Change
 */

/**
 * A view that is being measured.
 * @typedef {{view: View, change: Change, engine: Engine}} Step
 */

/** @typedef {{headings: string[], rows: string[][]}} Table */

/**
 * @typedef {object} Summary
 * @property {Reading} reading
 * @property {[string, string][]} keys as `offeredKeys` of a view
 * @property {string[]} formats those that can be downloaded
 * @property {string[]} warnings the damage, and then the result's warnings
 * @property {string[]} notices explain why a saved result was used for a file that changed on disk
 * @property {{tables: Table[], notes: string[]} | null} values
 */

/**
 * A view that has been measured. Its engine holds the result, and writes the downloads.
 * @typedef {{view: View, engine: Engine, summary: Summary, page: string}} Result
 */
