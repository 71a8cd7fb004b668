//! What the page asks about its files, and which of its choices still apply to them.

use protoprofile::{ListedType, Profiler, ReportRequest, Schema};
use serde::Deserialize;

use crate::choices::Choices;
use crate::measured::Measured;
use crate::schemas::{self, SchemaSource};
use crate::side::{Reading, Side, fingerprint};
use crate::wording::Failure;

#[derive(Deserialize)]
pub struct Question {
    change: Change,
    side: Side,
    /// If there is one, the question is a diff.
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
    /// A key, the width or the cost.
    Choice,
}

impl Question {
    /// There are none if the input cannot be read. Measuring then says why.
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

    /// The result, and how it was read. A key or a cost that the user has just chosen is used, or is
    /// an error. One that was chosen for other files or another type is cleared unless it applies.
    pub fn measure(&self) -> Result<(Measured, Reading), Failure> {
        let schema = schemas::load(&self.schemas)?;
        let choices = self.starting_choices(&schema);
        if matches!(self.change, Change::Choice | Change::Sides) {
            return self.measure_with(&schema, choices);
        }
        let mut attempts = choices.and_fewer();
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

    /// The choices, without those that would have the input read as what it no longer is.
    fn starting_choices(&self, schema: &Schema) -> Choices {
        let mut choices = self.choices.clone();
        match self.change {
            Change::Files | Change::Schemas if choices.could_decide_type() => {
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
                let mut sides = self.old.iter().chain([&self.side]);
                if let Some(fixed) = sides.find_map(Side::fixed_choices) {
                    choices = fixed.clone();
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
        let profiler = Profiler::with_options(schema, choices.options());
        let schema_files = self.schemas.iter().flat_map(|source| &source.files);
        let reading = Reading { choices, schemas: fingerprint(schema_files)? };
        if let Some(old) = &self.old {
            let old = old.saved_or_files(&reading)?;
            let new = self.side.saved_or_files(&reading)?;
            return Ok((Measured::Diff(Box::new(profiler.diff(&old, &new, None)?)), reading));
        }
        let files = match self.side.fixed_choices() {
            Some(_) => self.side.saved_or_files(&reading)?,
            None => self.side.files()?,
        };
        let mut request = ReportRequest::default();
        request.keeps_counts = true;
        Ok((Measured::Profile(Box::new(profiler.report(&files, &request)?)), reading))
    }
}
