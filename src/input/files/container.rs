//! What folders and archives have in common: files, of which a run takes some.

use std::sync::Arc;

use crate::input::{ArchiveFacts, FileKind, FileNames, Inputs};

/// Something that holds files: a folder, a zip or a tar.
pub trait Container: Send + Sync {
    /// Its files, in the order in which they are read. A fault of an archive comes last.
    fn files(self: Arc<Self>, selector: Selector) -> Inputs<'static>;

    /// Makes sure that the next call of [`Self::files`] gives every name of each linked file.
    fn find_links(&self) {}

    /// Its name and its size as stored, if it is a file itself. The size of a pipe is known once it
    /// has been read.
    fn as_archive(&self) -> Option<ArchiveFacts> {
        None
    }
}

/// Decides by a file's names, and by what is known of its kind, whether it is read.
pub type Selector = Arc<dyn Fn(&str, FileKind) -> bool + Send + Sync>;

/// Those of a file's `names` that `selector` takes. The first of them is the one that it goes by.
pub fn chosen_names(names: &[String], kind: FileKind, selector: &Selector) -> Option<FileNames> {
    let mut chosen = names.iter().filter(|name| selector(name, kind)).cloned();
    Some(FileNames { name: chosen.next()?, inner_name: None, links: chosen.collect() })
}
