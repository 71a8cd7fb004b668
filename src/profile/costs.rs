//! From the compressed size of each node, in units of `1 / FRACTIONS_PER_BYTE` bytes, to whole
//! bytes for each row.

use std::cmp::Reverse;

use super::tree::RowMap;
use super::{ROOT, Row, RowId};
use crate::count::cost::FRACTIONS_PER_BYTE;
use crate::count::tally::{Extra, NodeId, Step, Tally};

/// Sets the compressed bytes of `rows`. Call it before they are arranged by size, while each row
/// follows its parent and siblings are adjacent. Each result is within a byte of the exact cost,
/// and rounding never breaks a sum.
pub fn apportion(rows: &mut [Row], tally: &Tally, node_rows: &RowMap) {
    let mut own = own_costs(rows.len(), tally, node_rows);
    // After the loop, each row's cost includes those of all its descendants.
    let mut costs = own.clone();
    for id in (1..rows.len()).rev() {
        // The sum saturates, since a model may state any length for its external data.
        costs[rows[id].parent] = costs[rows[id].parent].saturating_add(costs[id]);
    }
    rows[ROOT].compressed_bytes = costs[ROOT] / FRACTIONS_PER_BYTE;

    // Each parent shares its bytes out among its children and itself. Its children are the `count`
    // rows from `first` on.
    let mut first = ROOT + 1;
    while let Some(parent) = rows.get(first).map(|row| row.parent) {
        let count = rows[first..].iter().take_while(|row| row.parent == parent).count();
        // Root messages and splits have no bytes of their own, so any cost goes to the first child.
        if rows[parent].flat_bytes() == 0 {
            costs[first] = costs[first].saturating_add(std::mem::take(&mut own[parent]));
        }
        let mut shares = costs[first..first + count].to_vec();
        shares.push(own[parent]);
        let bytes = round_to_bytes(&shares, rows[parent].compressed_bytes);
        for (row, bytes) in rows[first..first + count].iter_mut().zip(bytes) {
            row.compressed_bytes = bytes;
        }
        first += count;
    }
}

/// The cost of each row without that of the rows beneath it.
fn own_costs(row_count: usize, tally: &Tally, node_rows: &RowMap) -> Vec<u64> {
    let row_of = |node: NodeId| node_rows.get(node.index());
    let mut costs = vec![0_u64; row_count];
    // This is the row that each node so far has been charged to.
    let mut charged_rows = Vec::<RowId>::new();
    for id in tally.ids() {
        // A node has no row if it was cut short, and is then charged to the `(damaged)` beside it.
        // Or it lies in an opaque row, and is then charged to the same row as its parent.
        let row = row_of(id).unwrap_or_else(|| {
            let parent = tally[id].parent;
            let damaged = tally.find(parent, &Step::Extra(Extra::Damaged));
            damaged.and_then(row_of).unwrap_or(charged_rows[parent.index()])
        });
        costs[row] = costs[row].saturating_add(tally.charged_to(id));
        charged_rows.push(row);
    }
    costs
}

/// Rounds `shares` to bytes that add up to `total`. Those with the largest remainders round up.
fn round_to_bytes(shares: &[u64], total: u64) -> Vec<u64> {
    let mut bytes = Vec::from_iter(shares.iter().map(|share| share / FRACTIONS_PER_BYTE));
    let missing = total.saturating_sub(bytes.iter().sum());
    let mut by_remainder = Vec::from_iter(0..shares.len());
    by_remainder.sort_by_key(|&index| Reverse(shares[index] % FRACTIONS_PER_BYTE));
    for index in by_remainder.into_iter().take(missing as usize) {
        bytes[index] += 1;
    }
    bytes
}
