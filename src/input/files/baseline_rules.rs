//! How the files of a saved baseline were chosen and read, so that a diff can do the same.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{FileSet, Selector};
use crate::base::error::Result;
use crate::base::name_glob::{NameGlob, NameGlobs};
use crate::input::FileKind;

/// Saved profiles and JSON reports both hold this, so a field may be added but never changed.
#[derive(Clone, PartialEq, prost::Message, Serialize, Deserialize)]
#[serde(default)]
pub struct BaselineRules {
    #[prost(string, repeated, tag = "1")]
    pub include: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub exclude: Vec<String>,
    /// The globs of the budget file's `inputs`, without leading folders that have no wildcard.
    #[prost(string, repeated, tag = "3")]
    pub inputs: Vec<String>,
    /// The `files` of each budget. The list is empty if a budget covers all files.
    #[prost(string, repeated, tag = "4")]
    pub files: Vec<String>,
    /// The type of the files that `types` does not cover.
    #[prost(string, optional, tag = "5")]
    pub root: Option<String>,
    #[prost(message, repeated, tag = "6")]
    pub types: Vec<TypeOfFiles>,
    #[prost(string, tag = "7")]
    pub framing: String,
    #[prost(string, tag = "8")]
    pub encoding: String,
    /// The paths of the folders and archives that were given, if there were several.
    #[prost(string, repeated, tag = "9")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folders: Vec<String>,
}

#[derive(Clone, PartialEq, prost::Message, Serialize, Deserialize)]
#[serde(default)]
pub struct TypeOfFiles {
    #[prost(string, tag = "1")]
    pub files: String,
    #[prost(string, tag = "2")]
    pub root: String,
}

impl BaselineRules {
    /// Rules that select the same files as `files`. Types, budgets, framing and encoding are unset.
    pub fn choosing(files: &FileSet) -> Self {
        let texts = |globs: &[NameGlob]| globs.iter().map(NameGlob::to_string).collect();
        Self {
            include: texts(&files.choice.include),
            exclude: texts(&files.choice.exclude),
            inputs: texts(files.scope.as_deref().unwrap_or_default()),
            ..Self::default()
        }
    }

    /// A selector for the files that both these rules and the `FileChoice` of `files` accept.
    pub fn selector(&self, files: &FileSet) -> Result<Selector> {
        let parse = |texts: &[String], parse_one: fn(&str) -> Result<NameGlob>| {
            let globs: Result<Vec<_>> = texts.iter().map(|text| parse_one(text)).collect();
            NameGlobs::new(&globs?)
        };
        let required = [
            parse(&self.include, str::parse)?,
            parse(&self.files, str::parse)?,
            parse(&self.inputs, NameGlob::anchored)?,
        ];
        let excluded = parse(&self.exclude, str::parse)?;
        let choice = files.choice.clone();
        Ok(Arc::new(move |name, kind| {
            if choice.excludes(name) || excluded.any_covers(name) {
                return false;
            }
            // A saved profile passes here. The files in it are filtered after it is read.
            kind == FileKind::SavedProfile
                || (choice.includes(name)
                    && required.iter().all(|globs| globs.is_empty() || globs.any_covers(name)))
        }))
    }
}
