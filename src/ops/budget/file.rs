//! The budget file. Whatever is wrong with it is an error that gives the line.

use std::ops::Range;
use std::str::FromStr;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::amount::{self, Percent};
use crate::base::error::{Error, Result};
use crate::base::name_glob::NameGlob;
use crate::base::pattern::Pattern;
use crate::base::text;
use crate::count::cost::{Cost, CostUnit};
use crate::input::Framing;

/// A value, and the line that it stands on.
#[derive(Debug, Clone)]
pub struct Located<T> {
    pub value: T,
    pub line: usize,
}

#[derive(Debug)]
pub struct BudgetFile {
    name: String,
    /// File names have forward slashes, and are relative to the budget file.
    pub inputs: Vec<Located<String>>,
    pub descriptor_sets: Vec<Located<String>>,
    pub protos: Vec<Located<String>>,
    pub includes: Vec<Located<String>>,
    /// The type of the files that no budget gives one. There is none if every budget does.
    pub root_type: Option<Located<String>>,
    pub external: bool,
    pub framing: Framing,
    /// The codec, if a budget measures with it.
    pub cost: Option<Cost>,
    pub cost_unit: Option<CostUnit>,
    pub by: Vec<Located<String>>,
    pub bytes_as: Vec<Located<String>>,
    pub budgets: Vec<Budget>,
}

#[derive(Debug)]
pub struct Budget {
    /// `None` is the file as stored.
    pub path: Option<Located<Pattern>>,
    /// The files that it applies to, if not all, and the type that it gives them.
    pub files: Option<Located<NameGlob>>,
    pub root_type: Option<Located<String>>,
    /// Whether it holds its files together.
    pub is_sum: bool,
    pub is_compressed: bool,
    pub limits: Vec<Located<Limit>>,
}

impl Budget {
    pub fn covers(&self, name: &str) -> bool {
        self.files.as_ref().is_none_or(|files| files.value.covers(name))
    }

    /// Its limit on growth, if it has one.
    pub fn growth(&self) -> Option<&Located<Limit>> {
        self.limits.iter().find(|limit| limit.value.needs_baseline())
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    Bytes(u64),
    Share(Percent),
    Each(u64),
    GrowthBytes(u64),
    GrowthPercent(Percent),
}

impl Limit {
    pub fn key(self) -> &'static str {
        match self {
            Self::Bytes(_) => "max_bytes",
            Self::Share(_) => "max_share",
            Self::Each(_) => "max_each",
            Self::GrowthBytes(_) | Self::GrowthPercent(_) => "max_growth",
        }
    }

    pub fn needs_baseline(self) -> bool {
        matches!(self, Self::GrowthBytes(_) | Self::GrowthPercent(_))
    }
}

type Strings = Vec<Spanned<String>>;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct WrittenFile {
    inputs: Strings,
    r#type: Option<Spanned<String>>,
    descriptor_sets: Strings,
    protos: Strings,
    includes: Strings,
    framing: Option<Spanned<String>>,
    cost: Option<Spanned<String>>,
    cost_unit: Option<Spanned<String>>,
    external: bool,
    by: Strings,
    r#as: Strings,
    budget: Vec<Spanned<WrittenBudget>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenBudget {
    path: Option<Spanned<String>>,
    files: Option<Spanned<String>>,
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

struct Reader<'a> {
    name: &'a str,
    text: &'a str,
}

impl BudgetFile {
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        Reader { name, text: &text::decode(bytes) }.file()
    }

    /// `error`, as having arisen at `line` of this file.
    pub fn blame(&self, line: usize, error: Error) -> Error {
        error.within(format!("{}:{line}", self.name))
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.budgets.iter().filter_map(|budget| Some(&budget.path.as_ref()?.value))
    }

    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Reader<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        text::line_of(self.text, span.start)
    }

    fn error(&self, span: Range<usize>, message: impl Into<String>) -> Error {
        Error::usage(message).within(format!("{}:{}", self.name, self.line(span)))
    }

    fn located<T>(&self, spanned: Spanned<T>) -> Located<T> {
        Located { line: self.line(spanned.span()), value: spanned.into_inner() }
    }

    fn file(&self) -> Result<BudgetFile> {
        let written: WrittenFile = toml::from_str(self.text).map_err(|error| {
            let message = error.message().trim().replace("unknown field", "unknown key");
            let hint = if message.contains("escape") { "; write file names with /" } else { "" };
            self.error(error.span().unwrap_or_default(), message + hint)
        })?;
        let strings =
            |list: Strings| list.into_iter().map(|one| self.located(one)).collect::<Vec<_>>();
        let file_names = |list| {
            let portable =
                |name: Located<String>| Located { value: name.value.replace('\\', "/"), ..name };
            strings(list).into_iter().map(portable).collect()
        };
        if written.r#type.is_none()
            && (written.budget.is_empty()
                || written.budget.iter().any(|it| it.get_ref().r#type.is_none()))
        {
            let message =
                "`type` is missing, and a gate does not guess; set it above the first [[budget]]";
            return Err(self.error(0..0, message));
        }
        if written.budget.is_empty() {
            return Err(self.error(0..0, "there is no [[budget]], so nothing could fail"));
        }
        let cost = self.parsed("cost", written.cost)?.map(|it| it.value);
        let compressed = written.budget.iter().find(|it| it.get_ref().compressed);
        if let Some(budget) = compressed.filter(|_| cost.is_none()) {
            let message =
                r#"`compressed` needs a codec; set cost = "gzip" above the first [[budget]]"#;
            return Err(self.error(budget.span(), message));
        }
        Ok(BudgetFile {
            cost: cost.filter(|_| compressed.is_some()),
            cost_unit: self.named("cost_unit", written.cost_unit, &CostUnit::NAMES)?,
            name: self.name.to_owned(),
            inputs: file_names(written.inputs),
            descriptor_sets: file_names(written.descriptor_sets),
            protos: file_names(written.protos),
            includes: file_names(written.includes),
            root_type: written.r#type.map(|it| self.located(it)),
            external: written.external,
            framing: self.named("framing", written.framing, &Framing::NAMES)?.unwrap_or_default(),
            by: strings(written.by),
            bytes_as: strings(written.r#as),
            budgets: written
                .budget
                .into_iter()
                .map(|one| self.budget(one))
                .collect::<Result<_>>()?,
        })
    }

    /// The value among `names` that `key` has been set to, if it has been.
    fn named<T: Copy>(
        &self,
        key: &str,
        name: Option<Spanned<String>>,
        names: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some(name) = name else { return Ok(None) };
        let known = names.iter().find(|(known, _)| known == name.get_ref());
        known.map(|&(_, value)| Some(value)).ok_or_else(|| {
            let names = names.iter().map(|it| it.0).collect::<Vec<_>>().join(", ");
            self.error(
                name.span(),
                format!("{key} {} is none of {names}", text::quote(name.get_ref())),
            )
        })
    }

    fn parsed<T: FromStr<Err = Error>>(
        &self,
        key: &str,
        text: Option<Spanned<String>>,
    ) -> Result<Option<Located<T>>> {
        let parse = |text: Spanned<String>| match text.get_ref().parse() {
            Ok(value) => Ok(Located { value, line: self.line(text.span()) }),
            Err(error) => {
                Err(self.error(text.span(), format!("{key} {}: {error}", text.get_ref())))
            }
        };
        text.map(parse).transpose()
    }

    fn budget(&self, written: Spanned<WrittenBudget>) -> Result<Budget> {
        const SIZE: &str = r#"a size, such as 2000, "64 kB" or "1.5 MiB""#;
        const SHARE: &str = r#"a percentage up to 100, such as "40%""#;
        const GROWTH: &str = r#"a percentage or a size, such as "5%" or "10 kB""#;
        let (span, written) = (written.span(), written.into_inner());
        let (path, files) =
            (self.parsed("path", written.path)?, self.parsed("files", written.files)?);
        type Parse = fn(&Value) -> Option<Limit>;
        let kinds: [(_, _, Parse); 4] = [
            (written.max_bytes, SIZE, |value| size(value).map(Limit::Bytes)),
            (written.max_share, SHARE, |value| {
                percent(value).filter(|it| !it.is_over_100()).map(Limit::Share)
            }),
            (written.max_each, SIZE, |value| size(value).map(Limit::Each)),
            (written.max_growth, GROWTH, |value| {
                percent(value)
                    .map(Limit::GrowthPercent)
                    .or_else(|| size(value).map(Limit::GrowthBytes))
            }),
        ];
        let mut limits = Vec::new();
        for (value, expected, parse) in kinds {
            let Some(value) = value else { continue };
            let Some(limit) = parse(value.get_ref()) else {
                let found = self.text.get(value.span()).unwrap_or_default();
                return Err(self.error(value.span(), format!("{found} is not {expected}")));
            };
            if path.is_none() && matches!(limit, Limit::Share(_)) {
                return Err(self.error(value.span(), format!("{} needs a `path`", limit.key())));
            }
            if written.compressed && matches!(limit, Limit::Each(_)) {
                let message = "max_each is about raw bytes; give it a budget without `compressed`";
                return Err(self.error(value.span(), message));
            }
            limits.push(Located { value: limit, line: self.line(value.span()) });
        }
        if limits.is_empty() {
            let message =
                "this budget has no limit; set max_bytes, max_share, max_each or max_growth";
            return Err(self.error(span, message));
        }
        let root_type = written.r#type.map(|it| self.located(it));
        Ok(Budget {
            path,
            files,
            root_type,
            is_sum: written.sum,
            is_compressed: written.compressed,
            limits,
        })
    }
}

fn size(value: &Value) -> Option<u64> {
    value.as_integer().map_or_else(|| amount::size(value.as_str()?), |bytes| bytes.try_into().ok())
}

fn percent(value: &Value) -> Option<Percent> {
    Percent::parse(value.as_str()?)
}
