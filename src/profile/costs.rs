//! From the cost of each node, in parts of a byte, to the compressed bytes of each row.

use std::cmp::Reverse;

use super::naming::NodeRows;
use super::{ROOT, Row, RowId};
use crate::count::cost::PARTS_PER_BYTE;
use crate::count::tally::{Extra, Step, Tally};

/// Sets the compressed bytes of `rows`, in which each comes after its parent and siblings lie
/// together. Each row is within a byte of its cost, and rounding never breaks a sum.
pub fn apportion(rows: &mut [Row], tally: &Tally, row_of: &NodeRows) {
    let mut parts = vec![0_u64; rows.len()];
    let mut payers = Vec::<RowId>::new();
    for id in tally.ids() {
        // A node without a row lies in an opaque one, or was cut short and so is damage.
        let payer = row_of.of(id).unwrap_or_else(|| {
            let parent = tally[id].parent;
            let damaged = tally.find(parent, &Step::Extra(Extra::Damaged));
            damaged.and_then(|node| row_of.of(node)).unwrap_or(payers[parent.index()])
        });
        parts[payer] = parts[payer].saturating_add(tally.cost_of(id));
        payers.push(payer);
    }
    let mut own = parts.clone();
    for id in (1..rows.len()).rev() {
        // A model may state any length for its external data.
        parts[rows[id].parent] = parts[rows[id].parent].saturating_add(parts[id]);
    }
    rows[ROOT].compressed_bytes = parts[ROOT] / PARTS_PER_BYTE;

    let mut first = ROOT + 1;
    while let Some(parent) = rows.get(first).map(|row| row.parent) {
        let count = rows[first..].iter().take_while(|row| row.parent == parent).count();
        // Root messages and splits have no bytes of their own.
        if rows[parent].flat_bytes() == 0 {
            parts[first] += std::mem::take(&mut own[parent]);
        }
        let shares: Vec<_> = parts[first..first + count].iter().chain([&own[parent]]).collect();
        let whole: u64 = shares.iter().map(|&share| share / PARTS_PER_BYTE).sum();
        let mut by_remainder: Vec<_> = (0..shares.len()).collect();
        by_remainder.sort_by_key(|&index| Reverse(shares[index] % PARTS_PER_BYTE));
        let rounded_up = rows[parent].compressed_bytes.saturating_sub(whole);
        for (rank, index) in (0..).zip(by_remainder).filter(|&(_, index)| index < count) {
            rows[first + index].compressed_bytes =
                shares[index] / PARTS_PER_BYTE + u64::from(rank < rounded_up);
        }
        first += count;
    }
}
