//! The result of any operation (profile, diff, check and so on), as Python holds it.

use std::any::Any;
use std::io::{self, Write};
use std::path::PathBuf;

use protoprofile::cli::OutputFile;
use protoprofile::{
    CheckReport, Comparison, FileSet, Format, Pattern, Profile, Remark, Remarks, Render, Rendering,
    Schema, printable,
};
use pyo3::prelude::*;

use crate::buffer::Buffer;
use crate::keywords::Keywords;
use crate::options::View;
use crate::refusal::{Refusal, Result};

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

/// The files that a result was made from. Writing the result must not overwrite them. The paths are
/// absolute, since the current folder may change while the result is held.
#[derive(Clone, Default)]
pub struct FilesRead(Vec<PathBuf>);

impl FilesRead {
    pub fn of(schema: &Schema, inputs: &FileSet) -> Self {
        let mut files_read = Self::default();
        files_read.add(inputs.paths());
        files_read.add(schema.files_read());
        files_read
    }

    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        for path in paths {
            if let Ok(absolute) = std::path::absolute(path) {
                self.0.push(absolute);
            }
        }
    }

    pub fn add_those_of(&mut self, outcome: &Outcome) {
        self.add(&outcome.files_read.0);
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.0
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

    /// An error if the result cannot be shown in this way. `render` would fail too, but with an
    /// `io::Error`, whose settings cannot be spelled as Python keywords.
    fn require_renderable(&self, rendering: &Rendering) -> Result<()> {
        self.result.warnings_for(rendering)?;
        Ok(())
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
        let rendering = view.rendering(Format::Tree)?;
        Ok(worded(&self.result.warnings_for(&rendering)?))
    }

    /// Descriptions of the first 100 damaged places, and the total number of damaged places.
    fn damage(&self) -> (Vec<String>, u64) {
        let remarks = self.result.remarks();
        let places = remarks.damage().iter().map(|damage| printable(&damage.to_string()));
        (places.collect(), remarks.damage_count())
    }

    fn render(&self, py: Python, view: View) -> Result<Buffer> {
        py.detach(|| {
            let rendering = view.rendering(Format::Tree)?;
            self.require_renderable(&rendering)?;
            let mut out = Buffer::default();
            self.result.render(&rendering, &mut out)?;
            Ok(out)
        })
    }

    fn write(&self, py: Python, path: PathBuf, view: View) -> Result<()> {
        py.detach(|| {
            let default_format = Format::of_path(&path).unwrap_or(self.result.formats()[0]);
            let rendering = view.rendering(default_format)?;
            self.require_renderable(&rendering)?;
            let mut output = OutputFile::for_report(&path, self.files_read.paths())?;
            if let Err(cause) = self.result.render(&rendering, output.writer()) {
                return Err(Refusal(format!("cannot write {}: {cause}", path.display())));
            }
            Ok(output.commit(self.result.remarks())?)
        })
    }

    /// Each path and type, with its own raw and compressed bytes, in JSON.
    fn own_sizes(&self) -> Result<Buffer> {
        let rows = self.downcast::<Profile>()?.paths();
        Buffer::json_of(
            rows.map(|row| (row.path, row.type_name, row.own_bytes, row.own_compressed_bytes)),
        )
    }

    /// Each path that changed, with the change of its own bytes, in JSON.
    fn own_changes(&self) -> Result<Buffer> {
        Buffer::json_of(self.downcast::<Comparison>()?.changes().map(|change| {
            let delta = i128::from(change.new_own_bytes) - i128::from(change.old_own_bytes);
            (change.path, delta)
        }))
    }

    fn top(&self, focus: Option<&str>) -> Result<Buffer> {
        let focus = focus.map(str::parse).transpose()?;
        Buffer::json_of(self.downcast::<Profile>()?.top(focus.as_ref()))
    }

    fn own_bytes_of_largest(&self) -> Result<Vec<u64>> {
        self.downcast().map(Profile::own_bytes_of_largest)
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
        let profile = self.downcast::<Profile>()?;
        let pattern = Pattern::or_root(pattern)?;
        if is_compressed {
            return Ok(profile.compressed_bytes_at(&pattern)?);
        }
        Ok(profile.bytes_at(&pattern)?)
    }

    fn passed(&self) -> Result<bool> {
        self.downcast().map(CheckReport::passed)
    }
}
