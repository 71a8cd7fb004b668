//! What the page asks about its files, and which of its choices still apply to them.
//!
//! The choices are the settings of the page's menus. They stay when the user opens other files or
//! schemas, so those that no longer fit are cleared here.

use protoprofile::{Format, ListedType, Profiler, ReportRequest, Schema};
use serde::Deserialize;

use crate::choices::Choices;
use crate::measured::Measured;
use crate::schemas::{self, SchemaSource};
use crate::side::{Reading, Side, fingerprint};
use crate::wording::Failure;

#[derive(Deserialize)]
pub struct Question {
    change: Change,
    /// The files to measure. In a diff they are the new side.
    side: Side,
    /// The old side, if the question is a diff.
    old: Option<Side>,
    schemas: Vec<SchemaSource>,
    choices: Choices,
}

/// What the user has just changed.
#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Change {
    Files,
    Schemas,
    /// Which files are compared.
    Sides,
    Type,
    /// A key, the width of a timeline's windows, or the codec for compressed sizes.
    Choice,
}

impl Question {
    /// The types for the menu, best fit first. There are none if the input cannot be read, and
    /// measuring then says why.
    pub fn type_names(&self) -> Vec<String> {
        let Ok(schema) = schemas::load(&self.schemas) else { return Vec::new() };
        self.types(&schema).into_iter().map(|listed| listed.name).collect()
    }

    fn types(&self, schema: &Schema) -> Vec<ListedType> {
        let Ok(files) = self.side.files() else { return Vec::new() };
        let Ok(list) = Profiler::new(schema).threads(1).types(Some(&files)) else {
            return Vec::new();
        };
        list.types().to_vec()
    }

    /// How many fields of the input the best type of `schema` recognises, if any type fits.
    fn best_fit(&self, schema: &Schema) -> Option<usize> {
        let scores = self.types(schema).into_iter().filter_map(|listed| listed.score);
        scores.filter(|score| score.fits).map(|score| score.fields).max()
    }

    /// Whether to put the user's schemas aside. They stay on the page when other files are opened,
    /// and must not hide a built-in type that fits those better. But a schema or a type that the
    /// user has just chosen is always used.
    fn ignores_schemas(&self, schema: &Schema) -> bool {
        match self.change {
            Change::Sides | Change::Choice => self.choices.ignores_schemas,
            Change::Schemas => false,
            Change::Type if self.choices.root_type.is_some() => false,
            Change::Files | Change::Type => {
                let built_in = Schema::new();
                !self.schemas.is_empty() && self.best_fit(&built_in) > self.best_fit(schema)
            }
        }
    }

    fn sides(&self) -> impl Iterator<Item = &Side> {
        self.old.iter().chain([&self.side])
    }

    /// What to tell the user if a file has changed on disk, so that its saved result was used instead.
    /// `used` holds the settings that the question was measured with.
    pub fn notices(&self, used: &Reading) -> Vec<String> {
        let mut notices = Vec::new();
        for side in self.sides() {
            let Some(name) = side.changed_name() else { continue };
            let Some(saved) = side.saved_reading_if_changed() else { continue };
            let cause = format!("{name} has changed since it was opened");
            if self.change == Change::Sides && used.choices != self.choices {
                let effect = "the keys, type and cost are reset to those that it was read with";
                notices.push(format!("{cause}, so {effect}."));
            }
            if saved.schemas != used.schemas {
                let effect = "its old fields keep the names of the earlier schema";
                notices.push(format!("{cause}, so {effect}."));
            }
        }
        notices
    }

    /// The result, and how it was read. A key or a cost that the user has just chosen is used, or is
    /// an error. One that was chosen for other files or another type is cleared unless it applies.
    pub fn measure(&self) -> Result<(Measured, Reading), Failure> {
        let schema = schemas::load(&self.schemas)?;
        let choices = self.starting_choices(&schema);
        if matches!(self.change, Change::Choice | Change::Sides) {
            return self.measure_with(&schema, choices);
        }
        // The attempts begin with all the choices, and drop more and more of them.
        let mut attempts = choices.with_fallbacks();
        let plainest = attempts.pop().unwrap_or(choices);
        for attempt in attempts {
            if let Ok((measured, reading)) = self.measure_with(&schema, attempt)
                && (reading.choices.keys.is_empty() || measured.keys_apply())
            {
                return Ok((measured, reading));
            }
        }
        self.measure_with(&schema, plainest)
    }

    /// Measures a timeline again for a download, or returns `None` if the result on the page will
    /// do. In a `format` for people, the command line omits the rows of fields from a long timeline.
    /// The page's result has them to zoom into, so a download from it would differ.
    pub fn overview_for(&self, format: Format) -> Result<Option<Measured>, Failure> {
        if format.is_for_programs() || !self.choices.has_time() || self.old.is_some() {
            return Ok(None);
        }
        // A file that has changed on disk cannot be measured again.
        let Ok(files) = self.side.files() else { return Ok(None) };
        let schema = if self.choices.ignores_schemas {
            Schema::new()
        } else {
            schemas::load(&self.schemas)?
        };
        let mut request = ReportRequest::default();
        request.is_overview = true;
        let profile =
            Profiler::with_options(&schema, self.choices.options()).report(&files, &request)?;
        Ok(Some(Measured::Profile(Box::new(profile))))
    }

    /// The choices to measure with first. After a change of files, schemas or type, this clears the
    /// earlier choices that would keep the input from being read as its best type.
    fn starting_choices(&self, schema: &Schema) -> Choices {
        let mut choices = self.choices.clone();
        choices.ignores_schemas = self.ignores_schemas(schema);
        match self.change {
            Change::Files if choices.ignores_schemas => {
                choices.root_type = None;
                choices.raw = false;
                choices.clear_numbered_keys();
            }
            Change::Files | Change::Schemas if choices.may_override_detection() => {
                // A chosen type stays only if it fits. `raw` and keys such as `2.1` mean reading
                // without a schema. That ends once there is a new schema, or any type that fits.
                let mut fitting = self.types(schema);
                fitting.retain(|listed| listed.score.is_some_and(|score| score.fits));
                if !fitting.iter().any(|listed| Some(&listed.name) == choices.root_type.as_ref()) {
                    choices.root_type = None;
                }
                if self.change == Change::Schemas || !fitting.is_empty() {
                    choices.raw = false;
                    choices.clear_numbered_keys();
                }
            }
            Change::Sides => {
                // A side whose files have changed on disk has only its saved result, so the other
                // side must be measured with the same choices.
                if let Some(saved) = self.sides().find_map(Side::saved_reading_if_changed) {
                    choices = saved.choices.clone();
                }
            }
            Change::Type if !choices.raw => choices.clear_numbered_keys(),
            Change::Files | Change::Schemas | Change::Type | Change::Choice => {}
        }
        choices
    }

    fn measure_with(
        &self,
        schema: &Schema,
        choices: Choices,
    ) -> Result<(Measured, Reading), Failure> {
        let built_in = Schema::new();
        let schema = if choices.ignores_schemas { &built_in } else { schema };
        let profiler = Profiler::with_options(schema, choices.options());
        let schema_files = self.schemas.iter().flat_map(|source| &source.files);
        let reading = Reading { choices, schemas: fingerprint(schema_files)? };
        if let Some(old) = &self.old {
            let old = old.files_for_diff(&reading)?;
            let new = self.side.files_for_diff(&reading)?;
            return Ok((Measured::Diff(Box::new(profiler.diff(&old, &new, None)?)), reading));
        }
        // Unchanged files are read again, and the saved result is only for those that have changed.
        let files = match self.side.saved_reading_if_changed() {
            Some(_) => self.side.saved_or_files(&reading)?,
            None => self.side.files()?,
        };
        let mut request = ReportRequest::default();
        // The page saves each result, which needs a copy of the counts.
        request.keeps_counts = true;
        Ok((Measured::Profile(Box::new(profiler.report(&files, &request)?)), reading))
    }
}
