//! What the page asks about its files, and the result.

use std::io::{Read, Write};

use protoprofile::{
    Comparison, FileChoice, FileSet, Flags, Format, Location, Options, Profile, Profiler, Render,
    Rendering, ReportRequest, Schema,
};
use serde::Deserialize;

use crate::Failure;
use crate::host::FileReader;

/// One of the files that the worker has been given.
#[derive(Deserialize)]
struct GivenFile {
    index: u32,
    name: String,
    size: u64,
}

impl GivenFile {
    fn location(&self) -> Location {
        let reader = FileReader::new(self.index, self.size);
        Location::seekable(&self.name, self.size, move || reader)
    }

    fn bytes(&self) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        let read = FileReader::new(self.index, self.size).read_to_end(&mut bytes);
        read.map_err(|cause| Failure(format!("cannot read {}: {cause}", self.name)))?;
        Ok(bytes)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    files: Vec<GivenFile>,
    /// If there are any, the question is a diff, whose old side is `files`.
    newer_files: Vec<GivenFile>,
    schema_files: Vec<GivenFile>,
    options: Options,
}

fn find(files: &[GivenFile]) -> Result<FileSet, Failure> {
    Ok(FileSet::find(files.iter().map(GivenFile::location), FileChoice::default())?)
}

impl Question {
    fn schema(&self) -> Result<Schema, Failure> {
        let mut schema = Schema::new();
        let mut protos = Vec::new();
        for file in &self.schema_files {
            if file.name.to_ascii_lowercase().ends_with(".proto") {
                protos.push((file.name.clone(), file.bytes()?));
            } else if let Err(error) = schema.add_descriptor_set(&file.bytes()?) {
                return Err(Failure(format!("{}: {}", file.name, Failure::from(error).0)));
            }
        }
        schema.add_proto_texts(&protos)?;
        Ok(schema)
    }

    pub fn measure(&self) -> Result<Measured, Failure> {
        let schema = self.schema()?;
        let profiler = Profiler::with_options(&schema, self.options.clone()).threads(1);
        let files = find(&self.files)?;
        if self.newer_files.is_empty() {
            return Ok(Measured::Profile(
                profiler.report(&files, &ReportRequest::default())?.into(),
            ));
        }
        Ok(Measured::Diff(profiler.diff(&files, &find(&self.newer_files)?, None)?.into()))
    }

    pub fn list_types(&self, out: &mut dyn Write) -> Result<(), Failure> {
        let schema = self.schema()?;
        let profiler = Profiler::new(&schema).threads(1);
        render(&profiler.types(Some(&find(&self.files)?))?, Format::Json, out)
    }
}

pub enum Measured {
    Profile(Box<Profile>),
    Diff(Box<Comparison>),
}

impl Measured {
    pub fn keys(&self) -> Vec<(String, String)> {
        match self {
            Self::Profile(profile) => profile.keys(),
            Self::Diff(comparison) => comparison.keys(),
        }
    }

    pub fn render(&self, format: Format, out: &mut dyn Write) -> Result<(), Failure> {
        match self {
            Self::Profile(profile) => render(&**profile, format, out),
            Self::Diff(comparison) => render(&**comparison, format, out),
        }
    }
}

/// Nothing has been written if this fails.
fn render(result: &impl Render, format: Format, out: &mut dyn Write) -> Result<(), Failure> {
    let mut rendering = Rendering::new(format);
    rendering.wording = &Flags;
    result.warnings_for(&rendering)?;
    Ok(result.render(&rendering, out)?)
}
