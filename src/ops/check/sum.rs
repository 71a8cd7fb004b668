//! What a budget measures in several files together.
//!
//! The files of a stored result that was not split by file may have no amounts of their own. Their
//! group's amount then stands for them all.

use std::sync::Arc;

use ahash::{AHashMap, AHashSet};

use super::Budget;
use super::measured::{MeasuredFile, without_data_files};
use super::measurement::{Amount, WhyUnmeasured};
use crate::base::error::Result;

/// What `budget` measures in `files` together. Each stored byte counts once.
pub fn sum(files: &[&MeasuredFile], budget: &Budget) -> Result<Amount> {
    let files = without_data_files(files);
    let mut sum = Amount::default();
    let mut groups = AHashMap::<_, Vec<&MeasuredFile>>::new();
    let mut counted_data_files = AHashSet::new();
    let mut repeated_data_bytes = 0;
    for file in &files {
        match (&file.measurements[budget.measurement], &file.group) {
            (Err(WhyUnmeasured::SummedWithOthers), Some(group)) => {
                groups.entry(Arc::as_ptr(group)).or_default().push(file)
            }
            _ => sum.add(&file.amount(budget)?),
        }
        // A model's whole size includes its data files, which other models may share.
        for data in &file.facts.data_files {
            if budget.path.is_none() && !counted_data_files.insert(file.key(&data.id, &data.name)) {
                repeated_data_bytes += data.input_bytes;
            }
        }
    }
    for members in groups.values() {
        sum.add(&group_amount(members, budget)?);
    }
    sum.bytes = sum.bytes.saturating_sub(repeated_data_bytes);
    Ok(sum)
}

/// What the `members` of one group measure together. It fails unless they are all of its protobuf files.
fn group_amount(members: &[&MeasuredFile], budget: &Budget) -> Result<Amount> {
    let first = members[0];
    let group =
        first.group.as_ref().ok_or_else(|| first.error_for(WhyUnmeasured::SummedWithOthers))?;
    let files = &group.profile.files;
    let mut amount =
        group.measurements[budget.measurement].clone().map_err(|why| first.error_for(why))?;
    if members.len() == files.len() {
        return Ok(amount);
    }
    // The group's files that are not protobuf have amounts of their own, so they are taken out.
    let (others, protobuf): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.messages == 0);
    let has_all_protobuf =
        members.len() == protobuf.len() && members.iter().all(|file| file.facts.messages > 0);
    if budget.is_compressed || !has_all_protobuf {
        return Err(first.error_for(WhyUnmeasured::SummedWithOthers));
    }
    for other in others {
        amount.total = amount.total.saturating_sub(other.total_bytes);
        if budget.is_of_stored_bytes() {
            amount.bytes = amount.bytes.saturating_sub(other.input_bytes);
        }
    }
    Ok(amount)
}
