//! The schemas that a user has added. A schema file that cannot be used is reported and left out,
//! and the others still load.

use protoprofile::{Profiler, Schema};
use serde::{Deserialize, Serialize};

use crate::host::{GivenFile, file_set};
use crate::wording::Failure;

const PROTO_ENDING: &str = ".proto";
/// A descriptor set with another ending, such as `.binpb`, is recognised by its content.
const SCHEMA_ENDINGS: [&str; 5] = [PROTO_ENDING, ".protoset", ".desc", ".dsc", ".fds"];

pub fn has_ending(name: &str, endings: &[&str]) -> bool {
    let name = name.to_ascii_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// The `._` files that macOS puts in a zip have the ending of a schema, but not its content.
pub fn is_schema_name(path: &str) -> bool {
    has_ending(path, &SCHEMA_ENDINGS) && !path.contains("/._") && !path.starts_with("._")
}

/// One entry in the page's list of schemas: a `.proto` file, a descriptor set, an archive or the
/// files of a folder.
#[derive(Deserialize)]
pub struct SchemaSource {
    pub files: Vec<GivenFile>,
}

/// What the page keeps of a source.
#[derive(Serialize)]
pub struct Description {
    /// The names of its files.
    names: Vec<String>,
    /// The message types that it defines. The page uses them to tell if it replaces an earlier
    /// source.
    types: Vec<String>,
    /// Why each file that is left out cannot be used.
    problems: Vec<String>,
}

impl SchemaSource {
    pub fn describe(&self) -> Description {
        let mut loader = Loader::default();
        loader.add_source(self);
        let problems = std::mem::take(&mut loader.problems);
        let mut types = Vec::new();
        // A schema with no files would list the built-in types.
        if loader.has_files
            && let Ok(schema) = loader.finish()
            && let Ok(list) = Profiler::new(&schema).threads(1).types(None)
        {
            types.extend(list.types().iter().map(|listed| listed.name.clone()));
        }
        let names = self.files.iter().map(|file| file.name.clone()).collect();
        Description { names, types, problems }
    }
}

/// One schema of all the `sources`. The first definition of a field wins, so the newest source goes
/// in first.
pub fn load(sources: &[SchemaSource]) -> Result<Schema, Failure> {
    let mut loader = Loader::default();
    for source in sources.iter().rev() {
        loader.add_source(source);
    }
    loader.finish()
}

#[derive(Default)]
struct Loader {
    schema: Schema,
    /// The name and text of each `.proto` file since the last descriptor set. They go in together,
    /// so that they find their imports.
    waiting_protos: Vec<(String, Vec<u8>)>,
    has_files: bool,
    problems: Vec<String>,
}

impl Loader {
    fn add_source(&mut self, source: &SchemaSource) {
        for file in &source.files {
            match unpack(file) {
                Ok(members) => members.into_iter().for_each(|member| self.add_file(member)),
                Err(Failure(problem)) => self.problems.push(problem),
            }
        }
    }

    fn add_file(&mut self, file: (String, Vec<u8>)) {
        match self.try_to_add(file) {
            Ok(()) => self.has_files = true,
            Err(Failure(problem)) => self.problems.push(problem),
        }
    }

    /// Each file is first loaded into an empty schema, so that its errors affect no other file.
    fn try_to_add(&mut self, file: (String, Vec<u8>)) -> Result<(), Failure> {
        let (name, bytes) = &file;
        let as_descriptor_set = Schema::new().add_descriptor_set(bytes);
        match as_descriptor_set {
            Ok(()) => {
                self.add_waiting_protos()?;
                self.schema.add_descriptor_set(bytes)?;
            }
            Err(_) if has_ending(name, &[PROTO_ENDING]) => {
                Schema::new().add_proto_texts(std::slice::from_ref(&file))?;
                self.waiting_protos.push(file);
            }
            Err(error) => return Err(Failure(format!("{name}: {}", Failure::from(error).0))),
        }
        Ok(())
    }

    fn add_waiting_protos(&mut self) -> Result<(), Failure> {
        Ok(self.schema.add_proto_texts(&std::mem::take(&mut self.waiting_protos))?)
    }

    fn finish(mut self) -> Result<Schema, Failure> {
        self.add_waiting_protos()?;
        Ok(self.schema)
    }
}

/// The name and the bytes of each schema in an archive, or else of the file itself.
fn unpack(file: &GivenFile) -> Result<Vec<(String, Vec<u8>)>, Failure> {
    if !is_schema_name(&file.name) {
        let members = file_set(std::slice::from_ref(file))?.contents(is_schema_name)?;
        if !members.is_empty() {
            return Ok(members);
        }
    }
    Ok(vec![(file.name.clone(), file.bytes(0..file.size)?)])
}
