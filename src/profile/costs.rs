//! From the cost of each node, in parts of a byte, to the compressed bytes of each row.

use std::cmp::Reverse;

use super::tree::RowMap;
use super::{ROOT, Row, RowId};
use crate::count::cost::PARTS_PER_BYTE;
use crate::count::tally::{Extra, NodeId, Step, Tally};

/// Sets the compressed bytes of `rows`, in which each comes after its parent and siblings lie
/// together. Each row is within a byte of its cost, and rounding never breaks a sum.
pub fn apportion(rows: &mut [Row], tally: &Tally, node_rows: &RowMap) {
    let mut parts = own_costs(rows.len(), tally, node_rows);
    let mut own = parts.clone();
    for id in (1..rows.len()).rev() {
        // A model may state any length for its external data.
        parts[rows[id].parent] = parts[rows[id].parent].saturating_add(parts[id]);
    }
    rows[ROOT].compressed_bytes = parts[ROOT] / PARTS_PER_BYTE;

    // Each parent shares its bytes out among its children and itself.
    let mut first = ROOT + 1;
    while let Some(parent) = rows.get(first).map(|row| row.parent) {
        let count = rows[first..].iter().take_while(|row| row.parent == parent).count();
        // Root messages and splits have no bytes of their own.
        if rows[parent].flat_bytes() == 0 {
            parts[first] += std::mem::take(&mut own[parent]);
        }
        let mut shares = parts[first..first + count].to_vec();
        shares.push(own[parent]);
        let bytes = round_to_bytes(&shares, rows[parent].compressed_bytes);
        for (row, bytes) in rows[first..first + count].iter_mut().zip(bytes) {
            row.compressed_bytes = bytes;
        }
        first += count;
    }
}

/// The cost of each row without that of the rows beneath it, in parts of a byte.
fn own_costs(row_count: usize, tally: &Tally, node_rows: &RowMap) -> Vec<u64> {
    let row_of = |node: NodeId| node_rows.get(node.index());
    let mut parts = vec![0_u64; row_count];
    let mut charged_rows = Vec::<RowId>::new();
    for id in tally.ids() {
        // A node without a row was cut short and so is damage, or else lies in an opaque row.
        let row = row_of(id).unwrap_or_else(|| {
            let parent = tally[id].parent;
            let damaged = tally.find(parent, &Step::Extra(Extra::Damaged));
            damaged.and_then(row_of).unwrap_or(charged_rows[parent.index()])
        });
        parts[row] = parts[row].saturating_add(tally.cost_of(id));
        charged_rows.push(row);
    }
    parts
}

/// Rounds `shares` to bytes that add up to `total`. Those with the largest remainders round up.
fn round_to_bytes(shares: &[u64], total: u64) -> Vec<u64> {
    let mut bytes = Vec::from_iter(shares.iter().map(|share| share / PARTS_PER_BYTE));
    let missing = total.saturating_sub(bytes.iter().sum());
    let mut by_remainder = Vec::from_iter(0..shares.len());
    by_remainder.sort_by_key(|&index| Reverse(shares[index] % PARTS_PER_BYTE));
    for index in by_remainder.into_iter().take(missing as usize) {
        bytes[index] += 1;
    }
    bytes
}
