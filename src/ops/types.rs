//! The message types of a schema, and how well each fits a file.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::remark::Remarks;
use crate::count::detect::{self, Candidates, Membership, Score};
use crate::input::files::FileSet;
use crate::run::Profiler;

/// Message types: by name or, if they were scored against a file, best fit first.
#[derive(Debug)]
pub struct TypeList {
    pub(crate) types: Vec<ListedType>,
    pub(crate) remarks: Remarks,
}

#[derive(Debug)]
pub struct ListedType {
    pub name: Arc<str>,
    pub score: Option<Score>,
}

impl Profiler<'_> {
    /// The types that a user would choose among: those of the added files, or else the built-in
    /// ones. With `files`, the candidates are scored against the start of the first.
    pub fn types(&self, files: Option<&FileSet>) -> Result<TypeList> {
        let types = match files.and_then(|files| files.inputs().next()) {
            Some(input) => {
                let candidates = Candidates::Of(self.schema);
                let (_, reading) = detect::open(
                    input.open(&self.progress)?,
                    self.options.wrappers(),
                    candidates,
                    Membership::Given,
                )?;
                let ranked = reading.rank(candidates).into_iter();
                ranked
                    .map(|one| ListedType { name: one.root.name().clone(), score: Some(one.score) })
                    .collect()
            }
            None => {
                let roots = self.schema.listed_types();
                let names = BTreeSet::from_iter(roots.iter().map(|root| root.name().clone()));
                names.into_iter().map(|name| ListedType { name, score: None }).collect()
            }
        };
        Ok(TypeList { types, remarks: Remarks::default() })
    }
}
