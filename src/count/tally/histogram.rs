//! Exact figures over sizes. N bytes hold only about √(2N) distinct sizes, so keeping them all
//! costs little.

use crate::base::wire;

/// How often each size occurs.
///
/// It is held as varints: for each size in rising order, its count and its difference from the size
/// before. If only the five figures of [`SizeStatistics`] are known, it is a 0 followed by those
/// five. No real count is 0, so the two forms can be told apart.
#[derive(Debug, Clone, PartialEq)]
pub struct Histogram(Varints);

/// Most paths have a few small sizes, and a million of them should not each need an allocation.
#[derive(Debug, Clone, PartialEq)]
enum Varints {
    /// The bytes after the last varint are zeros.
    Few([u8; FEW_BYTES]),
    Many(Box<[u8]>),
}

const FEW_BYTES: usize = 8;

impl Default for Histogram {
    fn default() -> Self {
        Self(Varints::Few([0; FEW_BYTES]))
    }
}

/// The figures of a histogram. All are 0 if it holds no sizes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct SizeStatistics {
    pub count: u64,
    pub total: u64,
    pub min: u64,
    pub median: u64,
    pub max: u64,
}

impl Histogram {
    /// Makes a histogram from pairs of a size and a count above 0, in any order.
    pub fn new(mut counts: Vec<(u64, u64)>) -> Self {
        // The stable sort is fast on sorted runs, which is what a merge of histograms passes in.
        counts.sort_by_key(|&(size, _)| size);
        let mut varints = Vec::with_capacity(3 * counts.len());
        let mut previous_size = 0;
        for same_size in counts.chunk_by(|one, next| one.0 == next.0) {
            let (size, _) = same_size[0];
            wire::put_varint(same_size.iter().map(|&(_, count)| count).sum(), &mut varints);
            wire::put_varint(size - previous_size, &mut varints);
            previous_size = size;
        }
        Self::of_varints(&varints)
    }

    /// A histogram of which only the `figures` are known, as when it comes from a JSON report.
    pub fn from_figures(figures: SizeStatistics) -> Self {
        let SizeStatistics { count, total, min, median, max } = figures;
        let mut varints = Vec::new();
        for number in [0, count, total, min, median, max] {
            wire::put_varint(number, &mut varints);
        }
        Self::of_varints(&varints)
    }

    fn of_varints(varints: &[u8]) -> Self {
        let mut few = [0; FEW_BYTES];
        let Some(start) = few.get_mut(..varints.len()) else {
            return Self(Varints::Many(varints.into()));
        };
        start.copy_from_slice(varints);
        Self(Varints::Few(few))
    }

    fn varints(&self) -> &[u8] {
        match &self.0 {
            Varints::Few(few) => few,
            Varints::Many(many) => many,
        }
    }

    /// Appends the bytes from which [`Self::unpack`] makes it again.
    pub fn pack(&self, out: &mut Vec<u8>) {
        let varints = match &self.0 {
            // The zeros at the end come back when it is unpacked.
            Varints::Few(few) => {
                let zeros = few.iter().rev().take_while(|&&byte| byte == 0).count();
                &few[..FEW_BYTES - zeros]
            }
            Varints::Many(many) => many,
        };
        wire::put_varint(varints.len() as u64, out);
        out.extend_from_slice(varints);
    }

    pub fn unpack(rest: &mut &[u8]) -> Self {
        let length = wire::take_varint(rest).unwrap_or(0);
        Self::of_varints(rest.split_off(..length as usize).unwrap_or_default())
    }

    /// Each size, in rising order, with its count.
    pub fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let mut rest = self.varints();
        let mut size = 0;
        std::iter::from_fn(move || {
            let count = wire::take_varint(&mut rest).filter(|&count| count > 0)?;
            size += wire::take_varint(&mut rest)?;
            Some((size, count))
        })
    }

    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut counts = Vec::new();
        for part in parts {
            counts.reserve(part.varints().len() / 2);
            counts.extend(part.counts());
        }
        Self::new(counts)
    }

    /// Subtracts the counts of `part`. Returns `None` if `part` has any size more often.
    pub fn without(&self, part: &Self) -> Option<Self> {
        let mut counts = Vec::from_iter(self.counts());
        for (size, times) in part.counts() {
            let index = counts.binary_search_by_key(&size, |&(size, _)| size).ok()?;
            counts[index].1 = counts[index].1.checked_sub(times)?;
        }
        counts.retain(|&(_, count)| count > 0);
        Some(Self::new(counts))
    }

    /// The stored figures, if it was made by `from_figures`. An empty histogram gives zeros.
    fn stated(&self) -> Option<SizeStatistics> {
        let mut numbers = wire::varints(self.varints().strip_prefix(&[0])?);
        let mut next = || numbers.next().unwrap_or(0);
        Some(SizeStatistics {
            count: next(),
            total: next(),
            min: next(),
            median: next(),
            max: next(),
        })
    }

    pub fn count(&self) -> u64 {
        match self.stated() {
            Some(stated) => stated.count,
            None => self.counts().map(|(_, count)| count).sum(),
        }
    }

    pub fn total(&self) -> u64 {
        match self.stated() {
            Some(stated) => stated.total,
            None => self.counts().map(|(size, count)| size * count).sum(),
        }
    }

    pub fn figures(&self) -> SizeStatistics {
        if let Some(stated) = self.stated() {
            return stated;
        }
        let mut figures = SizeStatistics { count: self.count(), ..SizeStatistics::default() };
        let mut smaller = 0;
        for (size, times) in self.counts() {
            if smaller == 0 {
                figures.min = size;
            }
            if smaller <= figures.count / 2 {
                figures.median = size;
            }
            figures.max = size;
            figures.total += size * times;
            smaller += times;
        }
        figures
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_loses_nothing() {
        let all = [
            Histogram::default(),
            Histogram::from_figures(SizeStatistics {
                count: 5,
                total: 40,
                min: 1,
                median: 3,
                max: 30,
            }),
            Histogram::new(vec![(0, 7)]),
            Histogram::from_figures(SizeStatistics {
                count: u64::MAX,
                ..SizeStatistics::default()
            }),
            Histogram::new(vec![(u64::MAX, 1), (2, 3)]),
        ];
        let mut packed = Vec::new();
        for histogram in &all {
            histogram.pack(&mut packed);
        }
        let mut rest = &packed[..];
        assert_eq!(all, std::array::from_fn(|_| Histogram::unpack(&mut rest)));
        assert!(all[4].counts().eq([(2, 3), (u64::MAX, 1)]));
    }

    #[test]
    fn the_median_of_an_even_count_is_the_upper_one() {
        let figures = Histogram::new(vec![(8, 1), (1, 1), (3, 1), (1, 1)]).figures();
        assert_eq!(figures, SizeStatistics { count: 4, total: 13, min: 1, median: 3, max: 8 });
    }
}
