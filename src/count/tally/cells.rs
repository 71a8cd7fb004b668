//! The histograms of a tally while it counts: a run of cells for the small, common sizes of each
//! path, and one shared map for all the rest.

use ahash::AHashMap;

/// The most cells that one tally has. Past that, paths are counted in the map alone.
const MAX_CELLS: usize = 1 << 20;
/// The fast path relies on this being more than the size of any scalar.
const MIN_RUN: usize = 16;
const MAX_RUN: usize = 4096;

/// Tells the histograms of one tally apart.
pub type HistogramKey = u32;

/// How often one size has been counted in one histogram.
#[derive(Debug, Clone)]
pub struct SizeCount {
    pub key: HistogramKey,
    pub size: u64,
    pub times: u64,
}

/// The cells in which one histogram counts the sizes below `length`.
///
/// When a longer run replaces this one, the old cells are still included in the totals, so the fast
/// path may go on using them.
#[derive(Debug, Clone, Copy, Default)]
pub struct CellRun {
    /// The index of the cell for size 0. The cell for size `n` is at `first + n`.
    pub first: u32,
    pub length: u16,
    /// How often a size has missed this run, but would have fitted in a longer one. A path gets
    /// cells only after several misses, so that rare paths stay cheap.
    misses: u16,
}

#[derive(Debug, Clone, Default)]
pub struct Cells {
    cells: Vec<u64>,
    runs: Vec<(HistogramKey, CellRun)>,
    /// The counts of sizes that had no cell, by histogram and size.
    sparse: AHashMap<(HistogramKey, u64), u64>,
    /// The first size counted in each histogram. When there are many paths, most occur only once,
    /// and a list is much quicker to add to than a large map.
    firsts: Vec<SizeCount>,
}

impl Cells {
    /// Counts a `size` that is below the length of the run that begins at `first`.
    #[inline(always)]
    pub fn increment(&mut self, first: u32, size: usize) {
        self.cells[first as usize + size] += 1;
    }

    /// Counts any `size`, and may replace `run` by a longer one.
    #[inline]
    pub(super) fn add(&mut self, key: HistogramKey, run: &mut CellRun, size: u64, times: u64) {
        if size < run.length.into() {
            self.cells[run.first as usize + size as usize] += times;
        } else {
            self.add_beyond_run(key, run, size, times);
        }
    }

    fn add_beyond_run(&mut self, key: HistogramKey, run: &mut CellRun, size: u64, times: u64) {
        if run.length == 0 && run.misses == 0 {
            self.firsts.push(SizeCount { key, size, times });
            run.misses = 1;
            return;
        }
        *self.sparse.entry((key, size)).or_default() += times;
        if size >= MAX_RUN as u64 {
            return;
        }
        let length = (size as usize + 1).next_power_of_two().max(MIN_RUN);
        run.misses = run.misses.saturating_add(1);
        let first = self.cells.len();
        let is_busy = usize::from(run.misses) > 1 + length / MIN_RUN;
        if is_busy && first + length <= MAX_CELLS {
            self.cells.resize(first + length, 0);
            *run = CellRun { first: first as u32, length: length as u16, misses: 0 };
            self.runs.push((key, *run));
        }
    }

    /// All that has been counted, in no order. A key and size may come more than once.
    pub(super) fn counts(&self) -> Vec<SizeCount> {
        let mut counts = self.firsts.clone();
        for &(key, run) in &self.runs {
            let cells = &self.cells[run.first as usize..][..run.length.into()];
            for (size, &times) in (0..).zip(cells) {
                if times > 0 {
                    counts.push(SizeCount { key, size, times });
                }
            }
        }
        for (&(key, size), &times) in &self.sparse {
            counts.push(SizeCount { key, size, times });
        }
        counts
    }
}
