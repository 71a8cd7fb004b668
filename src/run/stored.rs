//! Stored results need no flags, but those that are given must be the ones that they were made with.

use super::{Profiler, RootType};
use crate::base::error::{Error, Result};
use crate::count::cost::{CostBasis, UnitsUsed};
use crate::count::plan::{FILE_KEY, PathOptions, Plan};

impl Profiler<'_> {
    /// An error unless a result with these options, cost and root types fits the flags. Its `plan`
    /// resolves their names, or else the profiler's own schema does.
    pub(crate) fn require_flags<'a>(
        &self,
        stored: &PathOptions,
        cost: Option<CostBasis>,
        roots: impl Iterator<Item = Option<&'a str>>,
        plan: Option<&Plan>,
    ) -> Result<()> {
        let mut last_root = None;
        for root in roots {
            let is_called = |name: &str| {
                root.is_some_and(|it| {
                    format!(".{it}").ends_with(&format!(".{}", name.trim_start_matches('.')))
                })
            };
            let asked = match &self.root_type {
                RootType::Named(name)
                    if !is_called(name) && !self.pinned_types.iter().any(|it| is_called(it)) =>
                {
                    Some(&**name)
                }
                RootType::Raw if root.is_some() => Some("no type (--raw)"),
                _ => None,
            };
            if let Some(asked) = asked {
                return Err(Error::usage(format!(
                    "it was read as {}, not as {asked}",
                    root.unwrap_or("no type (--raw)")
                )));
            }
            last_root = root.or(last_root);
        }
        if let Some(asked) = self.cost {
            CostBasis::require(cost, asked)?;
        }
        if let Some((basis, unit)) =
            cost.zip(self.cost_unit).filter(|it| it.0.unit != UnitsUsed::from(it.1))
        {
            return Err(Error::usage(format!(
                "it was measured with {basis}, not as --cost-unit {} asks",
                crate::CostUnit::NAMES[unit as usize].0
            )));
        }
        let asked = PathOptions { depth: stored.depth, ..self.options.clone() };
        if asked == (PathOptions { depth: stored.depth, ..PathOptions::default() }) {
            return Ok(());
        }
        let has_names = asked.by.iter().any(|it| it != FILE_KEY) || !asked.bytes_as.is_empty();
        let resolved = match (plan, last_root) {
            _ if !has_names => Ok(asked.clone()),
            (Some(plan), _) => {
                Plan::new(plan.definitions.clone(), plan.roots.clone(), &asked).map(|it| it.options)
            }
            (None, Some(root)) => self.clone().root_type(root).plan().map(|it| it.options),
            (None, None) => Ok(asked.clone()),
        };
        let resolved = PathOptions { depth: stored.depth, ..resolved.unwrap_or(asked) };
        match resolved == *stored {
            true => Ok(()),
            false => Err(Error::usage(format!("it was made with {stored}, not with {resolved}"))),
        }
    }
}
