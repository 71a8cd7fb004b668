//! The result of any question, as Python holds it.

use std::any::Any;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use protoprofile::cli::OutputFile;
use protoprofile::{
    CheckReport, FileSet, Format, Pattern, Profile, Remark, Remarks, Render, Rendering, Schema,
    printable,
};
use pyo3::prelude::*;

use crate::keywords::{Keywords, Refusal, Result};
use crate::options::View;

/// [`Render`], in a form that can be boxed.
trait AnyResult: Any + Send + Sync {
    fn formats(&self) -> &'static [Format];
    fn remarks(&self) -> &Remarks;
    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>>;
    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()>;
}

impl<R: Render + Send + Sync + 'static> AnyResult for R {
    fn formats(&self) -> &'static [Format] {
        R::FORMATS
    }

    fn remarks(&self) -> &Remarks {
        Render::remarks(self)
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        Ok(Render::warnings_for(self, rendering)?)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        Render::render(self, rendering, out)
    }
}

/// The files that a result was made from, none of which it may replace. The paths are absolute,
/// since the current folder may change while the result is held.
#[derive(Clone, Default)]
pub struct FilesRead(Vec<PathBuf>);

impl FilesRead {
    pub fn of<'a>(schema: &'a Schema, inputs: impl IntoIterator<Item = &'a FileSet>) -> Self {
        Self::default().and(inputs.into_iter().flat_map(FileSet::paths).chain(schema.files_read()))
    }

    pub fn and<'a>(mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        self.0.extend(paths.into_iter().flat_map(std::path::absolute));
        self
    }

    pub fn and_those_of(self, outcome: &Outcome) -> Self {
        self.and(&outcome.files_read.0)
    }

    /// Begins to write the file at `path`, which is to hold the data of these `sources`, if any.
    pub fn open_output(&self, path: &Path, sources: &[PathBuf]) -> Result<OutputFile> {
        Ok(OutputFile::create(path, &self.0, sources)?)
    }
}

#[pyclass(frozen, module = "protoprofile._native")]
pub struct Outcome {
    result: Box<dyn AnyResult>,
    files_read: FilesRead,
}

impl Outcome {
    pub fn new(result: impl Render + Send + Sync + 'static, files_read: FilesRead) -> Self {
        Self { result: Box::new(result), files_read }
    }

    pub fn downcast<R: 'static>(&self) -> Result<&R> {
        let result: &dyn Any = &*self.result;
        result.downcast_ref().ok_or(Refusal("this is another kind of result".into()))
    }
}

fn worded(remarks: &[Remark]) -> Vec<String> {
    remarks.iter().map(|remark| printable(&remark.worded(&Keywords))).collect()
}

#[pymethods]
impl Outcome {
    fn notes(&self) -> Vec<String> {
        worded(self.result.remarks().notes())
    }

    fn warnings(&self, view: View) -> Result<Vec<String>> {
        Ok(worded(&self.result.warnings_for(&view.rendering(Format::Tree)?)?))
    }

    /// The first damaged places, and the number of them all.
    fn damage(&self) -> (Vec<String>, u64) {
        let remarks = self.result.remarks();
        let places = remarks.damage().iter().map(|damage| printable(&damage.to_string()));
        (places.collect(), remarks.damage_count())
    }

    fn render(&self, py: Python, view: View) -> Result<Vec<u8>> {
        py.detach(|| {
            let rendering = view.rendering(Format::Tree)?;
            self.result.warnings_for(&rendering)?;
            let mut out = Vec::new();
            self.result.render(&rendering, &mut out).map_err(|cause| Refusal(cause.to_string()))?;
            Ok(out)
        })
    }

    fn write(&self, py: Python, path: PathBuf, view: View) -> Result<()> {
        py.detach(|| {
            let by_ending = Format::of_path(&path).unwrap_or(self.result.formats()[0]);
            let rendering = view.rendering(by_ending)?;
            self.result.warnings_for(&rendering)?;
            let mut output = self.files_read.open_output(&path, &[])?;
            let written = self.result.render(&rendering, output.writer());
            written
                .map_err(|cause| Refusal(format!("cannot write {}: {cause}", path.display())))?;
            Ok(output.commit()?)
        })
    }

    fn root_type(&self) -> Result<Option<&str>> {
        self.downcast().map(Profile::root_type)
    }

    fn messages(&self) -> Result<u64> {
        self.downcast().map(Profile::messages)
    }

    fn input_bytes(&self) -> Result<u64> {
        self.downcast().map(Profile::input_bytes)
    }

    fn total_bytes(&self) -> Result<u64> {
        self.downcast().map(Profile::total_bytes)
    }

    fn compressed_bytes(&self) -> Result<Option<u64>> {
        self.downcast().map(Profile::compressed_bytes)
    }

    fn size(&self, pattern: &str, is_compressed: bool) -> Result<u64> {
        let measure = if is_compressed { Profile::compressed_bytes_at } else { Profile::bytes_at };
        Ok(measure(self.downcast()?, &Pattern::or_root(pattern)?)?)
    }

    fn passed(&self) -> Result<bool> {
        self.downcast().map(CheckReport::passed)
    }
}
