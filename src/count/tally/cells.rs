//! The histograms of a tally while it counts: a run of cells for the small, common sizes of each
//! path, and one shared map for all the rest.

use ahash::AHashMap;

/// The most cells that one tally has. Past that, paths are counted in the map alone.
const MAX_CELLS: usize = 1 << 20;
/// The fast path relies on this being more than the size of any scalar.
const MIN_RUN: usize = 16;
const MAX_RUN: usize = 4096;

/// Tells the histograms of one tally apart.
type HistogramKey = u32;

/// The cells in which one histogram counts the sizes below `length`.
///
/// A run that is replaced by a longer one keeps counting, so a copy of it is never out of date.
#[derive(Debug, Clone, Copy, Default)]
pub struct Run {
    pub first: u32,
    pub length: u16,
    /// The sizes that a longer run would have held. Only a busy path gets cells, so that rare
    /// ones stay cheap.
    misses: u16,
}

#[derive(Debug, Clone, Default)]
pub struct Cells {
    cells: Vec<u64>,
    runs: Vec<(HistogramKey, Run)>,
    sparse: AHashMap<(HistogramKey, u64), u64>,
}

impl Cells {
    /// Counts a `size` that is below the length of the run that begins at `first`.
    #[inline(always)]
    pub fn increment(&mut self, first: u32, size: usize) {
        self.cells[first as usize + size] += 1;
    }

    /// Counts any `size`, and may replace `run` by a longer one.
    #[inline]
    pub(super) fn add(&mut self, key: HistogramKey, run: &mut Run, size: u64, times: u64) {
        match size < run.length.into() {
            true => self.cells[run.first as usize + size as usize] += times,
            false => self.add_beyond_run(key, run, size, times),
        }
    }

    fn add_beyond_run(&mut self, key: HistogramKey, run: &mut Run, size: u64, times: u64) {
        *self.sparse.entry((key, size)).or_default() += times;
        if size >= MAX_RUN as u64 {
            return;
        }
        let length = (size as usize + 1).next_power_of_two().max(MIN_RUN);
        run.misses = run.misses.saturating_add(1);
        let first = self.cells.len();
        if usize::from(run.misses) > 1 + length / MIN_RUN && first + length <= MAX_CELLS {
            self.cells.resize(first + length, 0);
            *run = Run { first: first as u32, length: length as u16, misses: 0 };
            self.runs.push((key, *run));
        }
    }

    /// Every key, size and count. A key and size may come more than once.
    pub(super) fn entries(&self) -> impl Iterator<Item = (HistogramKey, u64, u64)> {
        let dense = self.runs.iter().flat_map(|&(key, run)| {
            let cells = &self.cells[run.first as usize..][..run.length.into()];
            (0..).zip(cells).filter(|&(_, &count)| count > 0).map(move |(size, &n)| (key, size, n))
        });
        dense.chain(self.sparse.iter().map(|(&(key, size), &count)| (key, size, count)))
    }
}
