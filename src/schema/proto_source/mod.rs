//! Reading `.proto` files and their imports, without protoc.

mod names;
mod parser;
mod tokens;

use std::path::{Path, PathBuf};

use ahash::AHashMap;
use prost_types::FileDescriptorProto;
use walkdir::WalkDir;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::text;

/// The `.proto` files that have been parsed, with all that they import.
#[derive(Default)]
pub struct Sources {
    /// The `name` of each is its path. Each import that was found is rewritten to such a path too.
    pub files: Vec<FileDescriptorProto>,
    /// The files on disk, in the order of `files`. It is empty for files that are in memory.
    pub paths: Vec<PathBuf>,
    pub missing_imports: Vec<String>,
    /// The index of each file in `paths`, by its canonical path.
    indexes: AHashMap<PathBuf, usize>,
}

impl Sources {
    /// Queues the file at `path` to be read, unless it is known already, and returns its index.
    fn enqueue(&mut self, path: PathBuf) -> usize {
        let canonical = path.canonicalize().unwrap_or_else(|_| path.clone());
        if let Some(&index) = self.indexes.get(&canonical) {
            return index;
        }
        let index = self.paths.len();
        self.paths.push(path);
        self.indexes.insert(canonical, index);
        index
    }

    /// Records an import that was not found. The well-known types are built in, so never missing.
    fn note_missing(&mut self, import: &String) {
        if !import.starts_with("google/protobuf/") && !self.missing_imports.contains(import) {
            self.missing_imports.push(import.clone());
        }
    }

    /// Queues each root that is a file, and every `.proto` file beneath each root that is a folder.
    /// Returns where to seek imports: `includes`, the root folders, then the parent of each root file.
    fn add_roots(&mut self, roots: &[PathBuf], includes: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut folders = includes.to_vec();
        let mut parents = Vec::new();
        for root in roots {
            // As with protoc, a file may be named relative to an include folder.
            let mut root = root.clone();
            if !root.exists()
                && let Some(folder) = includes.iter().find(|folder| folder.join(&root).is_file())
            {
                root = folder.join(&root);
            }
            if root.is_dir() {
                for file in files_beneath(&root)? {
                    self.enqueue(file);
                }
                folders.push(root);
            } else {
                parents.extend(root.parent().map(Path::to_owned));
                self.enqueue(root);
            }
        }
        parents.dedup();
        folders.extend(parents);
        Ok(folders)
    }

    /// Finds the `imports` of the file at `path`, adds them to `paths`, and rewrites each to its
    /// path. Returns the index of each in `paths`, or `None` for one that is not found.
    fn add_imports(
        &mut self,
        path: &Path,
        imports: &mut [String],
        folders: &[PathBuf],
    ) -> Vec<Option<usize>> {
        let absolute = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // After the given folders, an import is sought in the file's own folder, in those above it,
        // and last in the working folder.
        let mut search_path = Vec::from_iter(folders.iter().map(PathBuf::as_path));
        search_path.extend(path.parent());
        search_path.extend(absolute.ancestors().skip(1));
        search_path.push(Path::new(""));
        // A file cannot import itself, so a file of its name in another folder is meant.
        let is_other_file = |found: &PathBuf| {
            found.is_file() && found.canonicalize().is_ok_and(|real| real != absolute)
        };
        let mut indexes = Vec::new();
        for import in imports {
            let found = search_path.iter().map(|folder| folder.join(&import)).find(is_other_file);
            let index = found.map(|path| self.enqueue(path));
            match index {
                Some(index) => *import = self.paths[index].to_string_lossy().into(),
                None => self.note_missing(import),
            }
            indexes.push(index);
        }
        indexes
    }
}

/// Parses files that are in memory. Several may have one name, and none need define a message,
/// since more may be added later.
pub fn parse_in_memory(texts: &[(String, Vec<u8>)]) -> Result<Sources> {
    let names = Vec::from_iter(texts.iter().map(|(name, _)| Path::new(name)));
    let mut sources = Sources::default();
    let mut imports = Vec::new();
    for (importer, (name, bytes)) in texts.iter().enumerate() {
        let mut file = parse(name, bytes)?;
        let mut found = Vec::new();
        for import in &mut file.dependency {
            let candidates = import_candidates(Path::new(import), importer, &names);
            if let [only] = candidates[..] {
                import.clone_from(&texts[only].0);
                found.push(Some(only));
                continue;
            }
            // The import fits no file, or several. Its types are then sought in the whole schema.
            found.push(None);
            if candidates.is_empty() {
                sources.note_missing(import);
            }
        }
        imports.push(found);
        sources.files.push(file);
    }
    names::resolve(&mut sources.files, &imports);
    Ok(sources)
}

/// The indexes of the `names` that `import` may mean in the file at index `importer`. That is the
/// file at the path `import` from the importer's folder, if there is one. Otherwise it is every
/// name that ends with `import`, or that `import` ends with.
fn import_candidates(import: &Path, importer: usize, names: &[&Path]) -> Vec<usize> {
    let mut candidates = Vec::new();
    for (index, name) in names.iter().enumerate() {
        if index != importer && (import.ends_with(name) || name.ends_with(import)) {
            candidates.push(index);
        }
    }
    let beside = names[importer].with_file_name(import);
    if candidates.iter().any(|&index| names[index] == beside) {
        candidates.retain(|&index| names[index] == beside);
    }
    candidates
}

/// Reads `roots`, which are files or folders, and all that they import.
pub fn read(roots: &[PathBuf], includes: &[PathBuf]) -> Result<Sources> {
    if let Some(folder) = includes.iter().find(|folder| !folder.is_dir()) {
        let cause = std::io::Error::other("it is not a folder");
        return Err(Error::unreadable(folder.display(), cause).about(Setting::ImportFolder));
    }
    let mut sources = Sources::default();
    let folders = sources.add_roots(roots, includes)?;
    let mut imports = Vec::new();
    // `paths` grows as imports are found. The next to read is the first that is not yet in `files`.
    while let Some(path) = sources.paths.get(sources.files.len()).cloned() {
        let bytes =
            std::fs::read(&path).map_err(|cause| Error::unreadable(path.display(), cause))?;
        let mut file = parse(&path.to_string_lossy(), &bytes)?;
        imports.push(sources.add_imports(&path, &mut file.dependency, &folders));
        sources.files.push(file);
    }
    names::resolve(&mut sources.files, &imports);
    let defines_nothing =
        |file: &FileDescriptorProto| file.message_type.is_empty() && file.extension.is_empty();
    if let Some(first) = roots.first()
        && sources.files.iter().all(defines_nothing)
    {
        let message = format!("{} defines no message", first.display());
        return Err(Error::new(ErrorKind::Schema, message));
    }
    Ok(sources)
}

/// The `.proto` files in `folder`, hidden entries aside.
fn files_beneath(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible) {
        let path =
            entry.map_err(|cause| Error::unreadable(folder.display(), cause.into()))?.into_path();
        if path.extension().is_some_and(|ending| ending == "proto") && path.is_file() {
            files.push(path);
        }
    }
    if files.is_empty() {
        let message = format!("the folder {} holds no .proto file", folder.display());
        return Err(Error::new(ErrorKind::Schema, message));
    }
    Ok(files)
}

/// One file, with its type names still unresolved.
pub fn parse(name: &str, bytes: &[u8]) -> Result<FileDescriptorProto> {
    // A lone CR would not end a comment, and the rest of the file would be lost in it.
    let source = text::decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let file = parser::parse(&source).map_err(|tokens::SyntaxError { line, cause }| {
        // A descriptor set begins with the byte of a line feed, which is the tag of its first file.
        let is_binary =
            source.contains('\0') || bytes.starts_with(b"\n") && !text::is_readable(bytes);
        let cause = if is_binary {
            remark!["this is not text; pass a descriptor set with ", Setting::DescriptorSet]
        } else {
            cause.into()
        };
        Error::new(ErrorKind::Schema, cause).within(format_args!("{name}:{line}"))
    })?;
    Ok(FileDescriptorProto { name: Some(name.into()), ..file })
}
