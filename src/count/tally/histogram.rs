//! Exact figures over sizes. N bytes hold only about √(2N) distinct sizes, so keeping them all
//! costs little.

/// How often each size occurs.
#[derive(Debug, Clone, PartialEq)]
pub struct Histogram(Known);

#[derive(Debug, Clone, PartialEq)]
enum Known {
    /// Most paths have one size, and a million of them should not each need an allocation.
    OneSize([(u64, u64); 1]),
    /// Any other number of sizes, in rising order, each once and with a count above 0.
    Sizes(Box<[(u64, u64)]>),
    /// A JSON report keeps no more than the figures.
    Figures(Box<Figures>),
}

impl Default for Histogram {
    fn default() -> Self {
        Self(Known::Sizes(Box::default()))
    }
}

/// The figures of a histogram. All are 0 if it holds no sizes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Figures {
    pub count: u64,
    pub total: u64,
    pub min: u64,
    pub median: u64,
    pub max: u64,
}

impl Histogram {
    /// Makes a histogram from pairs of a size and a count above 0, in any order.
    pub fn new(mut counts: Vec<(u64, u64)>) -> Self {
        counts.sort_unstable();
        counts.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            kept.1 += if is_same { later.1 } else { 0 };
            is_same
        });
        Self(match counts[..] {
            [only] => Known::OneSize([only]),
            _ => Known::Sizes(counts.into()),
        })
    }

    pub fn known_by(figures: Figures) -> Self {
        Self(Known::Figures(figures.into()))
    }

    /// Gives `put` the numbers from which [`Self::unpack`] makes it again.
    pub fn pack(&self, put: &mut impl FnMut(u64)) {
        if let Known::Figures(stated) = &self.0 {
            let Figures { count, total, min, median, max } = **stated;
            return [0, count, total, min, median, max].into_iter().for_each(put);
        }
        put(self.counts().len() as u64 + 1);
        self.counts().iter().flat_map(|&(size, count)| [size, count]).for_each(put);
    }

    pub fn unpack(take: &mut impl FnMut() -> u64) -> Self {
        let Some(sizes) = take().checked_sub(1) else {
            let [count, total, min, median, max] = std::array::from_fn(|_| take());
            return Self::known_by(Figures { count, total, min, median, max });
        };
        Self::new(Vec::from_iter((0..sizes).map(|_| (take(), take()))))
    }

    /// Each size, in rising order, with its count.
    pub fn counts(&self) -> &[(u64, u64)] {
        match &self.0 {
            Known::OneSize(only) => only,
            Known::Sizes(counts) => counts,
            Known::Figures(_) => &[],
        }
    }

    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::new(parts.into_iter().flat_map(Self::counts).copied().collect())
    }

    /// The sizes that are left when those of `part` are taken away, if they all are among them.
    pub fn without(&self, part: &Self) -> Option<Self> {
        let mut counts = self.counts().to_vec();
        for &(size, times) in part.counts() {
            let index = counts.binary_search_by_key(&size, |&(size, _)| size).ok()?;
            counts[index].1 = counts[index].1.checked_sub(times)?;
        }
        counts.retain(|&(_, count)| count > 0);
        Some(Self::new(counts))
    }

    pub fn count(&self) -> u64 {
        match &self.0 {
            Known::Figures(stated) => stated.count,
            _ => self.counts().iter().map(|&(_, count)| count).sum(),
        }
    }

    pub fn total(&self) -> u64 {
        match &self.0 {
            Known::Figures(stated) => stated.total,
            _ => self.counts().iter().map(|&(size, count)| size * count).sum(),
        }
    }

    pub fn figures(&self) -> Figures {
        if let Known::Figures(stated) = &self.0 {
            return **stated;
        }
        let count = self.count();
        let mut seen = 0;
        let middle = self.counts().iter().find(|&&(_, times)| {
            seen += times;
            seen > count / 2
        });
        let size = |entry: Option<&(u64, u64)>| entry.map_or(0, |&(size, _)| size);
        Figures {
            count,
            total: self.total(),
            min: size(self.counts().first()),
            median: size(middle),
            max: size(self.counts().last()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_loses_nothing() {
        let all = [
            Histogram::default(),
            Histogram::known_by(Figures { count: 5, total: 40, min: 1, median: 3, max: 30 }),
            Histogram::new(vec![(0, 7)]),
            Histogram::new(vec![(u64::MAX, 1), (2, 3)]),
        ];
        let mut numbers = Vec::new();
        all.iter().for_each(|histogram| histogram.pack(&mut |number| numbers.push(number)));
        let mut numbers = numbers.into_iter();
        let unpacked = std::array::from_fn(|_| Histogram::unpack(&mut || numbers.next().unwrap()));
        assert_eq!(all, unpacked);
    }

    #[test]
    fn the_median_of_an_even_count_is_the_upper_one() {
        let figures = Histogram::new(vec![(8, 1), (1, 1), (3, 1), (1, 1)]).figures();
        assert_eq!(figures, Figures { count: 4, total: 13, min: 1, median: 3, max: 8 });
    }
}
