//! The one check that two results were measured alike, so that their paths compare or add up.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::cost::{Cost, CostBasis, CostUnit};
use crate::count::plan::PathOptions;
use crate::profile::Profile;

/// How a result was measured, or is to be.
#[derive(Debug, Clone)]
pub struct MeasurementMethod {
    /// The options that shape paths. Their `external` is ignored in favour of the next field.
    pub options: PathOptions,
    /// Whether external data counts. `None` means that it makes no difference, and fits either.
    pub external: Option<bool>,
    pub cost: Option<Cost>,
    /// What was compressed as one. `None` fits any unit.
    pub unit: Option<CostUnit>,
    /// Pairs `(outer, inner)` of indexes into `options.by`: rows of the key `inner` lie directly
    /// beneath rows of `outer`. The options cannot tell that order for keys that split several
    /// types.
    pub nesting: BTreeSet<(u16, u16)>,
}

/// The root type of a result, as shown in errors.
pub fn type_or_raw(root: Option<&str>) -> Remark {
    match root {
        Some(name) => name.into(),
        None => remark!["no type (", Setting::Raw, ")"],
    }
}

/// Whether two settings are both known, and differ.
fn clash<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.is_some() && other.is_some() && one != other
}

impl MeasurementMethod {
    /// The method of a result with these `options` and this `cost`. It says nothing of `nesting`.
    pub fn new(options: PathOptions, has_external_data: bool, cost: Option<CostBasis>) -> Self {
        Self {
            external: if has_external_data { Some(options.external) } else { None },
            options,
            cost: cost.map(|basis| basis.cost),
            unit: cost.and_then(|basis| basis.unit.single()),
            nesting: BTreeSet::new(),
        }
    }

    pub fn of(profile: &Profile) -> Self {
        let mut method =
            Self::new(profile.options.clone(), profile.has_external_data, profile.cost);
        for row in profile.rows.iter() {
            if let (Some(outer), Some(inner)) = (profile.rows[row.parent].key, row.key)
                && outer != inner
            {
                method.nesting.insert((outer, inner));
            }
        }
        method
    }

    /// The same method, for a comparison of raw sizes only.
    pub fn without_cost(self) -> Self {
        Self { cost: None, unit: None, ..self }
    }

    /// An error unless a result with this method is comparable with one that has the `other`
    /// method. `other_name` is the name of that other result in the error.
    pub fn require_match(&self, other: &Self, other_name: &str) -> Result<()> {
        let own_settings = self.settings_beside(other);
        let other_settings = other.settings_beside(self);
        if own_settings == other_settings {
            return self.require_same_nesting(other, other_name);
        }
        let difference = format!(", but {other_name} with ");
        let mut message = remark!["it was made with ", own_settings, difference, other_settings];
        if let (None, Some(cost)) = (self.cost, other.cost) {
            let advice = "; it has no compressed sizes, so save it again with ";
            message = remark![message, advice, Setting::Cost.with(cost)];
        }
        Err(Error::usage(message))
    }

    fn require_same_nesting(&self, other: &Self, other_name: &str) -> Result<()> {
        let key = |index: u16| {
            let name = self.options.by.get(usize::from(index)).map_or("", String::as_str);
            Setting::SplitBy.with(name)
        };
        for &(outer, inner) in &self.nesting {
            if other.nesting.contains(&(inner, outer)) {
                let difference = format!(", but {other_name} the other way round");
                let order = remark![key(outer), " before ", key(inner)];
                return Err(Error::usage(remark!["it was made with ", order, difference]));
            }
        }
        Ok(())
    }

    /// The method's settings as text, which `require_match` both compares and shows. `external` and
    /// `unit` appear only if they clash with those of `other`, since `None` fits any value.
    fn settings_beside(&self, other: &Self) -> Remark {
        let mut settings = self.options.settings();
        if clash(self.external, other.external) {
            settings.push(Setting::External.with(self.external == Some(true)));
        }
        if let Some(cost) = self.cost {
            settings.push(Setting::Cost.with(cost));
        }
        if let Some(unit) = self.unit
            && clash(self.unit, other.unit)
        {
            settings.push(Setting::CostUnit.with(unit));
        }
        if settings.is_empty() { "the default options".into() } else { Remark::join(settings, " ") }
    }
}
