//! Reading a budget file. Whatever is wrong with it is an error that gives the line.

use std::ops::Range;
use std::str::FromStr;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::quantity::{self, Percent};
use super::{Budget, BudgetFile, Limit, Located};
use crate::base::error::{Error, Result};
use crate::base::pattern::Pattern;
use crate::base::remark::{Remark, remark};
use crate::base::text;
use crate::count::cost::CostUnit;
use crate::input::{Encoding, Framing};

type WrittenList = Vec<Spanned<String>>;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct WrittenFile {
    inputs: WrittenList,
    r#type: Option<Spanned<String>>,
    descriptor_sets: WrittenList,
    protos: WrittenList,
    includes: WrittenList,
    framing: Option<Spanned<String>>,
    encoding: Option<Spanned<String>>,
    cost: Option<Spanned<String>>,
    cost_unit: Option<Spanned<String>>,
    external: Option<bool>,
    by: WrittenList,
    r#as: WrittenList,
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
}

impl BudgetFile {
    /// Parses the `bytes` of a budget file. `name` is its path: errors call it so, and the file
    /// names in it are relative to that folder.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        BudgetReader { name, text: &text::decode(bytes) }.file()
    }
}

impl BudgetReader<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        text::line_of(self.text, span.start)
    }

    fn error(&self, span: Range<usize>, message: impl Into<Remark>) -> Error {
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
            |list: WrittenList| list.into_iter().map(|one| self.located(one)).collect::<Vec<_>>();
        let file_names = |list| {
            let portable =
                |name: Located<String>| Located { value: name.value.replace('\\', "/"), ..name };
            strings(list).into_iter().map(portable).collect()
        };
        let needs_type = |budget: &&Spanned<WrittenBudget>| {
            let WrittenBudget { path, per, r#type, .. } = budget.get_ref();
            let has_pattern =
                path.is_some() || per.as_ref().is_some_and(|per| per.get_ref() != ".");
            has_pattern && r#type.is_none() && written.r#type.is_none()
        };
        if let Some(budget) = written.budget.iter().find(needs_type) {
            let message = "`type` is missing, and a gate does not guess what a path means; set it \
                           above the first [[budget]]";
            return Err(self.error(budget.span(), message));
        }
        if written.budget.is_empty() {
            return Err(self.error(0..0, "there is no [[budget]], so nothing could fail"));
        }
        let cost = self.parsed("cost", written.cost, FromStr::from_str)?.map(|cost| cost.value);
        let compressed = written.budget.iter().find(|budget| budget.get_ref().compressed);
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
            root_type: written.r#type.map(|name| self.located(name)),
            external: written.external.unwrap_or(true),
            framing: self.named("framing", written.framing, &Framing::NAMES)?.unwrap_or_default(),
            encoding: self
                .named("encoding", written.encoding, &Encoding::NAMES)?
                .unwrap_or_default(),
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
            let names = names.iter().map(|entry| entry.0).collect::<Vec<_>>().join(", ");
            self.error(
                name.span(),
                format!("{key} {} is none of {names}", text::quote(name.get_ref())),
            )
        })
    }

    fn parsed<T>(
        &self,
        key: &str,
        text: Option<Spanned<String>>,
        parse: fn(&str) -> Result<T>,
    ) -> Result<Option<Located<T>>> {
        let Some(text) = text else { return Ok(None) };
        match parse(text.get_ref()) {
            Ok(value) => Ok(Some(Located { value, line: self.line(text.span()) })),
            Err(error) => {
                let message =
                    remark![format!("{key} {}: ", text.get_ref()), error.remark().clone()];
                Err(self.error(text.span(), message))
            }
        }
    }

    fn budget(&self, written: Spanned<WrittenBudget>) -> Result<Budget> {
        const SIZE: &str = r#"a size, such as 2000, "64 kB" or "1.5 MiB""#;
        const SHARE: &str = r#"a percentage up to 100, such as "40%""#;
        const GROWTH: &str = r#"a percentage or a size, such as "5%" or "10 kB""#;
        let span = written.span();
        let written = written.into_inner();
        let path = self.parsed("path", written.path, FromStr::from_str)?;
        let files = self.parsed("files", written.files, FromStr::from_str)?;
        let per = self.parsed("per", written.per, Pattern::or_root)?;
        type Parse = fn(&Value) -> Option<Limit>;
        let kinds: [(_, _, Parse); 4] = [
            (written.max_bytes, SIZE, |value| size(value).map(Limit::Bytes)),
            (written.max_share, SHARE, |value| {
                percent(value).filter(|share| !share.is_over_100()).map(Limit::Share)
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
        if per.is_some() && !limits.iter().any(|limit| limit.value.can_be_divided()) {
            return Err(self.error(
                span,
                "`per` divides only max_bytes and max_growth, and this budget has neither",
            ));
        }
        let root_type = written.r#type.map(|name| self.located(name));
        Ok(Budget {
            path,
            per,
            files,
            root_type,
            is_sum: written.sum,
            is_compressed: written.compressed,
            limits,
        })
    }
}

fn size(value: &Value) -> Option<u64> {
    value
        .as_integer()
        .map_or_else(|| quantity::size(value.as_str()?), |bytes| bytes.try_into().ok())
}

fn percent(value: &Value) -> Option<Percent> {
    Percent::parse(value.as_str()?)
}
