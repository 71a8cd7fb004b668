//! Classifies each file or folder that a user opens or drops as a schema or an input to measure.

use protoprofile::{Profiler, Schema};
use serde::{Deserialize, Serialize};

use crate::host::{GivenFile, file_set};
use crate::schemas::{self, SchemaSource};
use crate::side::fingerprint;
use crate::wording::Failure;

const DESCRIPTOR_SET: &str = "google.protobuf.FileDescriptorSet";
/// A dropped archive with one of these endings counts as a schema if it holds a schema file. Other
/// archives, such as an app bundle or a jar, are inputs even then.
const ARCHIVE_ENDINGS: [&str; 4] = [".zip", ".tar", ".tar.gz", ".tgz"];

/// The files and folders that were given together.
#[derive(Deserialize)]
pub struct Given {
    way: Way,
    items: Vec<Item>,
}

/// How the user has given the items, which decides which of them are schemas.
#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Way {
    /// An item is a schema if its name or its content says so.
    Dropped,
    /// An item is a schema only if its name says so. In this way a descriptor set can be measured.
    Opened,
    AddedAsSchema,
}

/// A file, or a folder with all the files beneath it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    name: String,
    is_folder: bool,
    files: Vec<GivenFile>,
}

/// What an item has turned out to be.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Sorted {
    Input { fingerprint: String },
    Schema(schemas::Description),
}

impl Given {
    pub fn sort(&self) -> Result<Vec<Sorted>, Failure> {
        self.items.iter().map(|item| item.sort(self.way)).collect()
    }
}

impl Item {
    /// A folder is always taken for a schema.
    fn sort(&self, way: Way) -> Result<Sorted, Failure> {
        let mut files = self.files.clone();
        if self.is_folder {
            files.retain(|file| schemas::is_schema_name(&file.name));
        } else if !self.is_schema(way) {
            return Ok(Sorted::Input { fingerprint: fingerprint(&files)? });
        }
        if files.is_empty() {
            let way_out = "To measure its files, drop them, or a zip of them";
            return Err(Failure(format!("the folder {} holds no schema. {way_out}", self.name)));
        }
        Ok(Sorted::Schema(SchemaSource { files }.describe()))
    }

    fn is_schema(&self, way: Way) -> bool {
        if schemas::is_schema_name(&self.name) {
            return true;
        }
        match way {
            Way::Dropped => self.is_archive_of_protos() || self.is_descriptor_set(),
            Way::Opened => false,
            Way::AddedAsSchema => true,
        }
    }

    fn is_archive_of_protos(&self) -> bool {
        if !schemas::has_ending(&self.name, &ARCHIVE_ENDINGS) {
            return false;
        }
        let contents = file_set(&self.files).and_then(|set| set.contents(schemas::is_schema_name));
        contents.is_ok_and(|contents| !contents.is_empty())
    }

    fn is_descriptor_set(&self) -> bool {
        let Ok(files) = file_set(&self.files) else { return false };
        let Ok(list) = Profiler::new(&Schema::new()).threads(1).types(Some(&files)) else {
            return false;
        };
        let Some(best) = list.types().first() else { return false };
        best.name == DESCRIPTOR_SET && best.score.is_some_and(|score| score.fits)
    }
}
