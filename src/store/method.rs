//! The one check that two results were measured alike, so that their paths compare or add up.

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
}

/// Whether two settings are both known, and differ.
fn clash<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

impl Method {
    pub fn of(profile: &Profile) -> Self {
        Self {
            options: profile.options.clone(),
            external: profile.has_external_data.then_some(profile.options.external),
            cost: profile.cost.map(|basis| basis.cost),
            unit: profile.cost.and_then(|basis| basis.unit.single()),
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
            return Ok(());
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
