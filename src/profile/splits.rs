//! The warnings about a `--by` that tells little.

use std::collections::BTreeSet;

use super::{NamedTally, RowId};
use crate::base::path::Label;
use crate::count::plan::{NO_MATCH, Request, SplitKind, UNSET};
use crate::count::tally::Step;
use crate::schema::{Kind, Scalar, short_name};

pub fn warnings(named: &NamedTally) -> impl Iterator<Item = String> {
    let (paths, requests) = (&named.paths, &named.paths.plan.requests);
    // For each request: whether it has split anything, and the rows of its values.
    let mut found = vec![(false, BTreeSet::new()); requests.len()];
    for id in paths.tally.ids_from(1).filter(|&id| matches!(paths.tally[id].step, Step::Value(_))) {
        if let Some(SplitKind::Requested(index)) =
            paths.split_at(paths.tally[id].parent).map(|it| it.kind)
        {
            found[index].0 = true;
            found[index].1.extend(named.row_of(id));
        }
    }
    let warning =
        |(request, (has_split, rows)): (&Request, (bool, BTreeSet<RowId>))| match has_split {
            true => mostly_unset(named, request, &rows),
            false => Some(idle(named, request)),
        };
    let mut warnings = Vec::from_iter(requests.iter().zip(found).filter_map(warning));
    warnings.sort();
    warnings.into_iter()
}

fn idle(named: &NamedTally, Request { name, types, .. }: &Request) -> String {
    let (paths, mut roots) = (&named.paths, named.paths.tally.parts());
    let cause = match roots.any(|(id, _)| paths[id].message.is_some_and(|it| types.contains(&it))) {
        true => "a root that can hold its own type is not split",
        false if types.is_empty() => "no message that is read without a schema lies at that path",
        false if paths.plan.options.depth.is_some() => {
            "the input has no such message within --depth"
        }
        false => "the input has no such message",
    };
    format!("--by {name} split nothing: {cause}")
}

fn mostly_unset(named: &NamedTally, request: &Request, values: &BTreeSet<RowId>) -> Option<String> {
    let rows = &named.profile.rows;
    // A row that has left its split, or lies in a value of the same request, is not weighed.
    let (mut all, mut unset, mut end) = (0_u128, [0_u128; 2], 0);
    for &id in values {
        let Label::Value(value) = &rows[id].label else { continue };
        if id >= end && &**value != crate::count::dialect::PASSED_ON {
            (all, end) = (all + u128::from(rows[id].bytes), rows[id].end);
            [UNSET, NO_MATCH]
                .iter()
                .zip(&mut unset)
                .filter(|it| *it.0 == &**value)
                .for_each(|it| *it.1 += u128::from(rows[id].bytes));
        }
    }
    let (value, bytes) =
        [UNSET, NO_MATCH].into_iter().zip(unset).find(|&(_, bytes)| bytes * 10 > all * 9)?;
    let better = request
        .otherwise
        .clone()
        .or_else(|| better_field(named, values).filter(|_| value == UNSET));
    let advice = better.map(|key| format!("; try --by {key}")).unwrap_or_default();
    Some(format!(
        "--by {} leaves {}% of what it splits {value}{advice}",
        request.name,
        bytes * 100 / all
    ))
}

/// A text or an enum that most of the messages without the key have, or else a oneof that they set.
fn better_field(named: &NamedTally, values: &BTreeSet<RowId>) -> Option<String> {
    let (profile, rows) = (&named.profile, &named.profile.rows);
    let unset = *values.iter().max_by_key(|&&id| rows[id].bytes)?;
    let fields =
        || profile.children(unset).filter_map(|id| Some((rows[id].field()?, rows[id].count)));
    let mut common = fields().filter(|&(it, count)| !it.repeated && count > rows[unset].count / 2);
    let named =
        common.find(|(it, _)| matches!(it.kind, Kind::Enum(_) | Kind::Scalar(Scalar::String)));
    let (field, name) = named
        .map(|(it, _)| (it, &it.name))
        .or_else(|| fields().find_map(|(it, _)| Some((it, it.oneof.as_ref()?))))?;
    Some(format!("{}.{name}", short_name(&field.owner)))
}
