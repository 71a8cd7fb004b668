//! The one check that two results were measured alike, so that their paths compare or add up.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text::name_in;
use crate::count::cost::{Cost, CostUnit};
use crate::count::plan::PathOptions;
use crate::profile::Profile;

/// How a result was measured, or is to be.
#[derive(Debug, Clone)]
pub struct Method {
    /// Its `external` plays no part.
    pub options: PathOptions,
    /// Whether external data counts. It is `None` if that makes no difference, and then fits either.
    pub external: Option<bool>,
    pub cost: Option<Cost>,
    /// What was compressed as one. `None` fits any unit.
    pub unit: Option<CostUnit>,
    /// The pairs of keys of which the first has been seen to hold the values of the second. The
    /// options cannot tell that for keys that split several types.
    pub nesting: BTreeSet<(u16, u16)>,
}

/// Whether two settings are both known, and differ.
fn clash<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

impl Method {
    pub fn of(profile: &Profile) -> Self {
        let mut nesting = BTreeSet::new();
        for row in profile.rows.iter() {
            if let (Some(outer), Some(inner)) = (profile.rows[row.parent].key, row.key)
                && outer != inner
            {
                nesting.insert((outer, inner));
            }
        }
        Self {
            options: profile.options.clone(),
            external: if profile.has_external_data { Some(profile.options.external) } else { None },
            cost: profile.cost.map(|basis| basis.cost),
            unit: profile.cost.and_then(|basis| basis.unit.single()),
            nesting,
        }
    }

    /// The method as it bears on raw sizes.
    pub fn without_cost(self) -> Self {
        Self { cost: None, unit: None, ..self }
    }

    /// An error unless a result with this method compares with one that has the `other`.
    /// `other_name` is what the error calls that one.
    pub fn require_match(&self, other: &Self, other_name: &str) -> Result<()> {
        let own_settings = self.settings_beside(other);
        let other_settings = other.settings_beside(self);
        if own_settings == other_settings {
            return self.require_same_nesting(other, other_name);
        }
        let message = remark![
            "it was made with ",
            own_settings,
            format!(", but {other_name} with "),
            other_settings
        ];
        Err(Error::usage(match other.cost.filter(|_| self.cost.is_none()) {
            Some(cost) => remark![
                message,
                "; it has no compressed sizes, so save it again with ",
                Setting::Cost.with(cost)
            ],
            None => message,
        }))
    }

    fn require_same_nesting(&self, other: &Self, other_name: &str) -> Result<()> {
        let is_swapped = |&&(outer, inner): &&(u16, u16)| other.nesting.contains(&(inner, outer));
        let Some(&(outer, inner)) = self.nesting.iter().find(is_swapped) else { return Ok(()) };
        let key = |index: u16| {
            Setting::SplitBy
                .with(self.options.by.get(usize::from(index)).map_or("", String::as_str))
        };
        Err(Error::usage(remark![
            "it was made with ",
            key(outer),
            " before ",
            key(inner),
            format!(", but {other_name} the other way round")
        ]))
    }

    /// The settings of the method, without those that cannot set it apart from the `other`.
    fn settings_beside(&self, other: &Self) -> Remark {
        let mut settings = self.options.settings();
        let external = self.external.filter(|_| clash(self.external, other.external));
        settings.extend(external.map(|is_counted| Setting::External.with(is_counted)));
        settings.extend(self.cost.map(|cost| Setting::Cost.with(cost)));
        let unit = self.unit.filter(|_| clash(self.unit, other.unit));
        settings.extend(unit.map(|unit| Setting::CostUnit.with(name_in(&CostUnit::NAMES, &unit))));
        if settings.is_empty() { "the default options".into() } else { Remark::join(settings, " ") }
    }
}
