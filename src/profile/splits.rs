//! The warnings about a key that has split nothing, or that nearly all its messages lack.

use std::collections::BTreeSet;

use super::{NamedTally, RowId};
use crate::base::placeholder::{FTRACE_PACKET, SEVERAL};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::count::plan::{NO_MATCH, RequestedKey, SplitKind, UNSET};
use crate::count::tally::Step;
use crate::schema::{Field, Kind, Scalar, short_name};

pub fn warnings(named: &NamedTally) -> Vec<Remark> {
    let paths = &named.paths;
    // For each requested key: the rows of its values, or `None` if it has split nothing. The set
    // may be empty, since a value that has counted nothing gets no row.
    let mut value_rows = vec![None::<BTreeSet<RowId>>; paths.plan.requests.len()];
    // Node 0 is the root, which is no value.
    for id in paths.tally.ids_from(1) {
        if matches!(paths.tally[id].step, Step::Value(_))
            && let Some(split) = paths.split_at(paths.tally[id].parent)
            && let SplitKind::Requested(index) = split.kind
        {
            value_rows[index].get_or_insert_default().extend(named.row_of(id));
        }
    }
    let mut warnings = Vec::new();
    for (request, rows) in paths.plan.requests.iter().zip(value_rows) {
        match rows {
            Some(rows) => warnings.extend(mostly_unset(named, request, &rows)),
            None => warnings.push(split_nothing(named, request)),
        }
    }
    warnings.sort();
    warnings
}

fn split_nothing(named: &NamedTally, request: &RequestedKey) -> Remark {
    let paths = &named.paths;
    let mut root_types = paths.tally.parts().filter_map(|(id, _)| paths[id].message);
    // A root of the key's type is always split unless it is recursive, so that is then the cause.
    // A key with no types is one of field numbers, such as `3.1`.
    let cause = if root_types.any(|root| request.types.contains(&root)) {
        remark!["a root that can hold its own type is not split"]
    } else if request.types.is_empty() {
        remark!["no message that is read without a schema lies at that path"]
    } else if paths.plan.options.depth.is_some() {
        remark!["the input has no such message within ", Setting::Depth]
    } else {
        remark!["the input has no such message"]
    };
    remark![Setting::SplitBy.with(&request.name), " split nothing: ", cause]
}

/// The warning for a key whose `values` have over 90% of their bytes in `(unset)` or `(no match)`.
fn mostly_unset(
    named: &NamedTally,
    request: &RequestedKey,
    values: &BTreeSet<RowId>,
) -> Option<Remark> {
    // Values can nest, and only the outermost counts. A packet's `(ftrace)` or `(several)` is
    // skipped, since the messages in it have the real values. Rows are in depth-first order, and
    // `end` is the first row after a row's descendants.
    let mut counted = Vec::new();
    let mut skip_until_row = 0;
    for &id in values {
        let row = &named.profile.rows[id];
        let is_split_further_in = row.has_value(FTRACE_PACKET) || row.has_value(SEVERAL);
        if id >= skip_until_row && row.is_value() && !is_split_further_in {
            counted.push(row);
            skip_until_row = row.end;
        }
    }
    let all: u128 = counted.iter().map(|row| u128::from(row.bytes)).sum();
    let bytes_of = |value| -> u128 {
        counted.iter().filter(|row| row.has_value(value)).map(|row| u128::from(row.bytes)).sum()
    };
    let value = [UNSET, NO_MATCH].into_iter().find(|value| bytes_of(value) * 10 > all * 9)?;
    let percent = bytes_of(value) * 100 / all;
    let finding = format!(" leaves {percent}% of what it splits {value}");
    let warning = remark![Setting::SplitBy.with(&request.name), finding];
    let mut better = request.alternative.clone();
    if better.is_none() && value == UNSET {
        let unset_rows = values.iter().filter(|&&id| named.profile.rows[id].has_value(UNSET));
        let largest = unset_rows.max_by_key(|&&id| named.profile.rows[id].bytes)?;
        better = better_field(named, *largest);
    }
    match better {
        Some(key) => Some(remark![warning, "; try ", Setting::SplitBy.with(key)]),
        None => Some(warning),
    }
}

/// A key to try instead, from the fields of the messages in the row `unset`: a string or an enum
/// that most of them have, or else a oneof that one of them sets.
fn better_field(named: &NamedTally, unset: RowId) -> Option<String> {
    let rows = &named.profile.rows;
    let key = |field: &Field, name: &str| format!("{}.{name}", short_name(&field.owner));
    for id in rows.children(unset) {
        let Some(field) = rows[id].field() else { continue };
        let is_text = matches!(field.kind, Kind::Enum(_) | Kind::Scalar(Scalar::String));
        if is_text && !field.repeated && rows[id].count > rows[unset].count / 2 {
            return Some(key(field, &field.name));
        }
    }
    let mut fields = rows.children(unset).filter_map(|id| rows[id].field());
    fields.find_map(|field| Some(key(field, field.oneof.as_ref()?)))
}
