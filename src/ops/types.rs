//! The message types of a schema, and how well each fits a file.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::base::remark::Remarks;
use crate::count::detect::{self, Candidates, InputOrigin, Score};
use crate::input::Input;
use crate::input::files::FileSet;
use crate::run::{Profiler, Run};

/// Message types that a file may have.
#[derive(Debug)]
pub struct TypeList {
    pub(crate) types: Vec<ListedType>,
    pub(crate) remarks: Remarks,
}

impl TypeList {
    /// The types by name or, if they were scored against a file, with the best fit first.
    pub fn types(&self) -> &[ListedType] {
        &self.types
    }
}

/// One type of a [`TypeList`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedType {
    /// The full name.
    pub name: String,
    /// How well the type fits the file, if one was given.
    pub score: Option<TypeScore>,
}

/// How well a type fits the start of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeScore {
    /// Whether the file could be of this type.
    pub fits: bool,
    /// How many distinct fields of the schema were recognised.
    pub fields: usize,
    /// How many occurrences have a number that the type knows.
    pub known: u64,
    /// How many occurrences count against the type, as a wrong wire type does.
    pub against: u64,
}

impl Profiler<'_> {
    /// The types that a user would choose among: those of the added files, or else the built-in
    /// ones. With `files`, the candidates are scored against the start of the first.
    pub fn types(&self, files: Option<&FileSet>) -> Result<TypeList> {
        let run = self.start();
        let types = match files.and_then(|files| files.inputs().next()) {
            Some(input) => run.types_by_fit(input)?,
            None => run.types_by_name(),
        };
        Ok(TypeList { types, remarks: Remarks::default() })
    }
}

impl Run<'_> {
    fn types_by_name(&self) -> Vec<ListedType> {
        let roots = self.schema.listed_types();
        let names = BTreeSet::from_iter(roots.iter().map(|root| root.name().to_string()));
        names.into_iter().map(|name| ListedType { name, score: None }).collect()
    }

    fn types_by_fit(&self, input: Input) -> Result<Vec<ListedType>> {
        let candidates = Candidates::Of(self.schema);
        let source = input.open(&self.progress)?;
        let (_, detected) =
            detect::open(source, self.options.wrappers(), candidates, InputOrigin::NamedByUser)?;
        let mut types = Vec::new();
        for ranked in detected.rank(candidates) {
            let Score { fits, recognised_fields, checked_occurrences, mismatches, .. } =
                ranked.score;
            let score = TypeScore {
                fits,
                fields: recognised_fields,
                known: checked_occurrences,
                against: mismatches,
            };
            types.push(ListedType { name: ranked.root.name().to_string(), score: Some(score) });
        }
        Ok(types)
    }
}
