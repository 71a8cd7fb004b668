//! The guards that keep a result from replacing a user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::destination::{Destination, folder_of, target_of, unwritable};
use super::files;
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::error::{Error, Result};
use crate::base::{text, wire};
use crate::output::{csv, html, markdown, pprof, tree};
use crate::schema::Schema;
use crate::store;

const RECOGNISED_FROM_BYTES: u64 = 4096;

impl Destination {
    /// Fails before any work is done if the result could not be written, or would replace one of
    /// the files that are `read` or that `schema` came from.
    pub fn guard<'a>(
        &self,
        read: impl IntoIterator<Item = &'a PathBuf>,
        schema: &'a Schema,
    ) -> Result<()> {
        let read: Vec<_> = read.into_iter().chain(schema.files_read()).collect();
        self.guard_inputs(&read)?;
        // `-o *.pb` puts an input in OUTPUT's place.
        let ending = self.path.as_deref().and_then(Path::extension);
        let has_ending_of_input =
            ending.is_some() && read.iter().any(|it| it.extension() == ending);
        if has_ending_of_input { self.guard_against_loss() } else { Ok(()) }
    }

    /// Fails if the result could not be written, or would replace a file that is `read`.
    pub fn guard_inputs(&self, read: &[&PathBuf]) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let target = target_of(path);
        if files::is_proto(path) || files::is_proto(&target) {
            return Err(unwritable(
                path,
                "a .proto file is never overwritten or made; to read many, give --proto their folder",
            ));
        } else if path.is_dir() {
            return Err(unwritable(path, "it is a folder"));
        } else if !self.is_descriptor() && !folder_of(&target).is_dir() {
            return Err(unwritable(path, "its folder does not exist"));
        }
        let Some(output) = path.is_file().then(|| Handle::from_path(path).ok()).flatten() else {
            return Ok(());
        };
        let handle = |input: &PathBuf| match files::is_standard_stream(input) {
            true => Handle::stdin().ok(),
            // Opening a named pipe would wait for its writer, and then lose it.
            false => input.is_file().then(|| Handle::from_path(input).ok())?,
        };
        if read.iter().any(|input| handle(input).is_some_and(|input| input == output)) {
            return Err(Error::usage(format!(
                "{} is also an input, and is never overwritten",
                path.display()
            )));
        }
        Ok(())
    }

    /// The real path of the file that the result goes to, if that may be passed over in a folder.
    /// One that holds anything else stays an input, and so is never overwritten.
    pub fn own_file(&self) -> Option<PathBuf> {
        let real = self.path.as_deref().unwrap_or(Path::new("/dev/stdout")).canonicalize().ok()?;
        let size = real.metadata().ok().filter(|it| it.is_file())?.len();
        (self.path.is_none() || size == 0 || is_ours(&real).unwrap_or(false)).then_some(real)
    }

    /// Refuses a file that holds anything but a size profile or report: `protoprofile *.pb` puts
    /// a second input in OUTPUT's place.
    pub fn guard_against_loss(&self) -> Result<()> {
        let is_occupied =
            |path: &&PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0);
        match self
            .path
            .as_ref()
            .filter(is_occupied)
            .filter(|_| !self.is_forced && !self.is_descriptor())
        {
            Some(path) if !is_ours(path).unwrap_or(false) => Err(Error::usage(format!(
                "{} exists and is not a size profile or report; replace it with --force, or profile \
                 both files with `protoprofile report`",
                path.display()
            ))),
            _ => Ok(()),
        }
    }
}

fn is_ours(path: &Path) -> io::Result<bool> {
    let mut file = File::open(path)?;
    let mut head = Vec::new();
    Read::by_ref(&mut file).take(RECOGNISED_FROM_BYTES).read_to_end(&mut head)?;
    let start = text::decode(&head);
    let has_keys = |keys: &[&str]| keys.iter().all(|key| start.contains(&format!("\"{key}\":")));
    let own_keys: [&[&str]; 7] = [
        &["files", "old_bytes"],
        &["dropped", "trimmed_bytes"],
        &["fields", "total_bytes"],
        &["fields", "old_bytes"],
        &["advice", "total_bytes"],
        &["results", "passed"],
        &["types", "name"],
    ];
    if start.starts_with('{') && has_keys(&["version"]) && own_keys.into_iter().any(has_keys)
        || start.starts_with('<') && start.contains(html::MARK)
        || csv::HEADINGS.iter().any(|heading| start.starts_with(heading))
        || head.starts_with(store::MAGIC)
        || start.starts_with(markdown::TITLE)
        || start.starts_with(tree::TITLE) && start.contains(" message")
    {
        return Ok(true);
    }
    let codec = Codec::by_magic(&head);
    let whole = io::BufReader::new(io::Cursor::new(head).chain(file));
    let mut plain = match codec {
        Some(codec) => codec.reader(whole)?,
        None => Box::new(whole),
    };
    // The names of the sample types lie at the end. Only read that far if the start is right.
    let mut bytes = Vec::new();
    plain.by_ref().take(RECOGNISED_FROM_BYTES).read_to_end(&mut bytes)?;
    if wire::fields(&bytes).take_while(|field| field.tag.number() == 1).count()
        < pprof::SAMPLE_TYPES.len()
    {
        return Ok(false);
    }
    plain.take(MAX_INFLATED_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(pprof::is_size_profile(&bytes))
}
