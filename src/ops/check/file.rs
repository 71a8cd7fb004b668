//! Reading a budget file. Whatever is wrong with it is an error that gives the line.

use std::collections::BTreeMap;
use std::ops::Range;
use std::str::FromStr;

use serde::Deserialize;
use toml::de::{DeTable, Deserializer};
use toml::{Spanned, Value};

use super::quantity::{self, Percent};
use super::{Budget, BudgetFile, Limit, Located};
use crate::base::error::{Error, Result};
use crate::base::name_glob::NameGlobs;
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, remark};
use crate::base::text;
use crate::count::plan::FILE_KEY;
use crate::run::Options;

/// The keys of [`WrittenFile`].
const OWN_KEYS: [&str; 5] = ["inputs", "descriptor_sets", "protos", "includes", "budget"];
/// The keys that fill [`Options`]. The other options, such as `depth`, could hide bytes from a
/// budget.
const OPTION_KEYS: [&str; 8] =
    ["type", "framing", "encoding", "cost", "cost_unit", "external", "by", "as"];

type WrittenList = Vec<Spanned<String>>;

#[derive(Deserialize, Default)]
#[serde(default)]
struct WrittenFile {
    inputs: WrittenList,
    descriptor_sets: WrittenList,
    protos: WrittenList,
    includes: WrittenList,
    budget: Vec<Spanned<WrittenBudget>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenBudget {
    path: Option<Spanned<String>>,
    files: Option<Spanned<String>>,
    per: Option<Spanned<String>>,
    r#type: Option<Spanned<String>>,
    #[serde(default)]
    sum: bool,
    #[serde(default)]
    compressed: bool,
    max_bytes: Option<Spanned<Value>>,
    max_share: Option<Spanned<Value>>,
    max_each: Option<Spanned<Value>>,
    max_growth: Option<Spanned<Value>>,
}

struct BudgetReader<'a> {
    name: &'a str,
    text: &'a str,
    /// The offset of each line break in the text.
    line_breaks: Vec<usize>,
}

impl BudgetFile {
    /// Parses the `bytes` of a budget file. `name` is its path: errors call it so, and the file
    /// names in it are relative to that folder.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let text = &text::decode(bytes);
        let line_breaks = text.match_indices('\n').map(|(at, _)| at).collect();
        BudgetReader { name, text, line_breaks }.file()
    }
}

impl BudgetReader<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_breaks.partition_point(|&at| at < span.start)
    }

    fn error(&self, span: Range<usize>, message: impl Into<Remark>) -> Error {
        Error::usage(message).within(format!("{}:{}", self.name, self.line(span)))
    }

    fn located<T>(&self, spanned: Spanned<T>) -> Located<T> {
        Located { line: self.line(spanned.span()), value: spanned.into_inner() }
    }

    fn toml_error(&self, error: toml::de::Error) -> Error {
        let message = error.message().trim().replace("unknown field", "unknown key");
        let hint = if message.contains("escape") { "; write file names with /" } else { "" };
        self.error(error.span().unwrap_or_default(), message + hint)
    }

    /// The options among the top-level keys, and the line of each.
    fn options(&self) -> Result<(Options, BTreeMap<String, usize>)> {
        let document = DeTable::parse(self.text).map_err(|error| self.toml_error(error))?;
        let span = document.span();
        let mut table = DeTable::new();
        let mut lines = BTreeMap::new();
        for (key, value) in document.into_inner() {
            let name: &str = key.get_ref();
            if OPTION_KEYS.contains(&name) {
                lines.insert(name.to_owned(), self.line(key.span()));
                table.insert(key, value);
            } else if !OWN_KEYS.contains(&name) {
                let known = [&OWN_KEYS[..], &OPTION_KEYS].concat().join("`, `");
                let message = format!("unknown key `{name}`, expected one of `{known}`");
                return Err(self.error(key.span(), message));
            }
        }
        let options = Options::deserialize(Deserializer::from(Spanned::new(span, table)));
        Ok((options.map_err(|error| self.toml_error(error))?, lines))
    }

    fn file_names(&self, list: WrittenList) -> Vec<Located<String>> {
        let mut names = Vec::from_iter(list.into_iter().map(|name| self.located(name)));
        for name in &mut names {
            name.value = name.value.replace('\\', "/");
        }
        names
    }

    fn file(&self) -> Result<BudgetFile> {
        let (mut options, lines_of_options) = self.options()?;
        let written: WrittenFile =
            toml::from_str(self.text).map_err(|error| self.toml_error(error))?;
        if written.budget.is_empty() {
            return Err(self.error(0..0, "there is no [[budget]], so nothing could fail"));
        }
        let mut budgets = Vec::new();
        for budget in written.budget {
            self.require_options(&budget, &options)?;
            budgets.push(self.budget(budgets.len(), budget)?);
        }
        number_measurements(&mut budgets);
        if !budgets.iter().any(|budget| budget.is_compressed) {
            options.cost = None;
        }
        // Each file is measured on its own anyway.
        options.by.retain(|key| key != FILE_KEY);
        // External data counts by default. Left unset, the option stays out of the results that
        // have no such data.
        if options.external == Some(true) {
            options.external = None;
        }
        let globs: Result<Vec<_>> = budgets.iter().map(Budget::glob).collect();
        Ok(BudgetFile {
            files: NameGlobs::new(&globs?)?,
            name: self.name.to_owned(),
            inputs: self.file_names(written.inputs),
            descriptor_sets: self.file_names(written.descriptor_sets),
            protos: self.file_names(written.protos),
            includes: self.file_names(written.includes),
            options,
            lines_of_options,
            budgets,
        })
    }

    /// An error if `budget` needs an option that the file does not set.
    fn require_options(&self, budget: &Spanned<WrittenBudget>, options: &Options) -> Result<()> {
        let written = budget.get_ref();
        // `.` is the root message, which any type has.
        let divides_by_path = written.per.as_ref().is_some_and(|per| per.get_ref() != ".");
        let has_type = written.r#type.is_some() || options.root_type.is_some();
        if (written.path.is_some() || divides_by_path) && !has_type {
            let message = "`type` is missing, and a gate does not guess what a path means; set it \
                           above the first [[budget]]";
            return Err(self.error(budget.span(), message));
        }
        if written.compressed && options.cost.is_none() {
            let message =
                r#"`compressed` needs a codec; set cost = "gzip" above the first [[budget]]"#;
            return Err(self.error(budget.span(), message));
        }
        Ok(())
    }

    /// Parses the `text` that a budget has for `key`, if it has any.
    fn parsed<T>(
        &self,
        key: &str,
        text: &Option<Spanned<String>>,
        parse: fn(&str) -> Result<T>,
    ) -> Result<Option<Located<T>>> {
        let Some(text) = text else { return Ok(None) };
        match parse(text.get_ref()) {
            Ok(value) => Ok(Some(Located { value, line: self.line(text.span()) })),
            Err(error) => {
                let message = remark![format!("{key} {}: ", text.get_ref()), error.remark()];
                Err(self.error(text.span(), message))
            }
        }
    }

    fn budget(&self, index: usize, written: Spanned<WrittenBudget>) -> Result<Budget> {
        let span = written.span();
        let written = written.into_inner();
        let path = self.parsed("path", &written.path, FromStr::from_str)?;
        let files = self.parsed("files", &written.files, FromStr::from_str)?;
        let per = self.parsed("per", &written.per, Pattern::or_root)?;
        let limits = self.limits(&written)?;
        if limits.is_empty() {
            let message =
                "this budget has no limit; set max_bytes, max_share, max_each or max_growth";
            return Err(self.error(span, message));
        }
        if per.is_some() && !limits.iter().any(|limit| limit.value.can_be_divided()) {
            let message =
                "`per` divides only max_bytes and max_growth, and this budget has neither";
            return Err(self.error(span, message));
        }
        Ok(Budget {
            index,
            path,
            per,
            files,
            root_type: written.r#type.map(|name| self.located(name)),
            is_sum: written.sum,
            is_compressed: written.compressed,
            limits,
            measurement: 0,
        })
    }

    fn limits(&self, written: &WrittenBudget) -> Result<Vec<Located<Limit>>> {
        const SIZE: &str = r#"a size, such as 2000, "64 kB" or "1.5 MiB""#;
        const SHARE: &str = r#"a percentage up to 100, such as "40%""#;
        const GROWTH: &str = r#"a percentage or a size, such as "5%" or "10 kB""#;
        type Parse = fn(&Value) -> Option<Limit>;
        let kinds: [(_, _, Parse); 4] = [
            (&written.max_bytes, SIZE, |value| size(value).map(Limit::Bytes)),
            (&written.max_share, SHARE, share_limit),
            (&written.max_each, SIZE, |value| size(value).map(Limit::Each)),
            (&written.max_growth, GROWTH, growth_limit),
        ];
        let mut limits = Vec::new();
        for (value, expected, parse) in kinds {
            let Some(value) = value else { continue };
            let Some(limit) = parse(value.get_ref()) else {
                let found = self.text.get(value.span()).unwrap_or_default();
                return Err(self.error(value.span(), format!("{found} is not {expected}")));
            };
            if written.path.is_none() && matches!(limit, Limit::Share(_)) {
                return Err(self.error(value.span(), "max_share needs a `path`"));
            }
            if written.compressed && matches!(limit, Limit::Each(_)) {
                let message = "max_each is about raw bytes; give it a budget without `compressed`";
                return Err(self.error(value.span(), message));
            }
            limits.push(Located { value: limit, line: self.line(value.span()) });
        }
        Ok(limits)
    }
}

/// Gives budgets that measure the same thing the same index, so that a file is measured once for
/// them all.
fn number_measurements(budgets: &mut [Budget]) {
    let text = |pattern: &Option<Located<Pattern>>| Some(pattern.as_ref()?.value.to_string());
    let mut numbers = BTreeMap::new();
    for budget in budgets {
        let measured =
            (text(&budget.path), text(&budget.per), budget.is_compressed, budget.needs_messages());
        let next = numbers.len();
        budget.measurement = *numbers.entry(measured).or_insert(next);
    }
}

fn share_limit(value: &Value) -> Option<Limit> {
    let share = percent(value)?;
    if share.is_over_100() { None } else { Some(Limit::Share(share)) }
}

fn growth_limit(value: &Value) -> Option<Limit> {
    match percent(value) {
        Some(growth) => Some(Limit::GrowthPercent(growth)),
        None => size(value).map(Limit::GrowthBytes),
    }
}

fn size(value: &Value) -> Option<u64> {
    match value {
        Value::Integer(bytes) => u64::try_from(*bytes).ok(),
        _ => quantity::size(value.as_str()?),
    }
}

fn percent(value: &Value) -> Option<Percent> {
    Percent::parse(value.as_str()?)
}
