//! Exact figures over sizes. N bytes hold only about √(2N) distinct sizes, so keeping them all
//! costs little.

/// How often each size occurs.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Histogram {
    /// Sizes in rising order, each once, with a count above 0.
    counts: Vec<(u64, u64)>,
    /// The figures, if only they are known. A JSON report keeps no more.
    stated: Option<Box<Figures>>,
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
        counts.shrink_to_fit();
        Self { counts, stated: None }
    }

    pub fn known_by(figures: Figures) -> Self {
        Self { counts: Vec::new(), stated: Some(figures.into()) }
    }

    /// Each size, in rising order, with its count.
    pub fn counts(&self) -> &[(u64, u64)] {
        &self.counts
    }

    pub fn merged<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::new(parts.into_iter().flat_map(|part| &part.counts).copied().collect())
    }

    /// The sizes that are left when those of `part` are taken away, if they all are among them.
    pub fn without(&self, part: &Self) -> Option<Self> {
        let mut counts = self.counts.clone();
        for &(size, times) in &part.counts {
            let index = counts.binary_search_by_key(&size, |&(size, _)| size).ok()?;
            counts[index].1 = counts[index].1.checked_sub(times)?;
        }
        counts.retain(|&(_, count)| count > 0);
        Some(Self { counts, stated: None })
    }

    pub fn count(&self) -> u64 {
        self.stated.as_ref().map_or_else(
            || self.counts.iter().map(|&(_, count)| count).sum(),
            |stated| stated.count,
        )
    }

    pub fn total(&self) -> u64 {
        let sum = || self.counts.iter().map(|&(size, count)| size * count).sum();
        self.stated.as_ref().map_or_else(sum, |stated| stated.total)
    }

    pub fn figures(&self) -> Figures {
        if let Some(stated) = &self.stated {
            return **stated;
        }
        let count = self.count();
        let mut seen = 0;
        let middle = self.counts.iter().find(|&&(_, times)| {
            seen += times;
            seen > count / 2
        });
        let size = |entry: Option<&(u64, u64)>| entry.map_or(0, |&(size, _)| size);
        Figures {
            count,
            total: self.total(),
            min: size(self.counts.first()),
            median: size(middle),
            max: size(self.counts.last()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_is_the_upper_one() {
        let figures = Histogram::new(vec![(8, 1), (1, 1), (3, 1), (1, 1)]).figures();
        assert_eq!(figures, Figures { count: 4, total: 13, min: 1, median: 3, max: 8 });
    }
}
