//! Sizes and percentages as people write them. The arithmetic is exact, so that a size equal to
//! its limit always passes.

use std::fmt;

const UNITS: [(&str, u64); 10] = [
    ("", 1),
    ("b", 1),
    ("kb", 1000),
    ("mb", 1000_u64.pow(2)),
    ("gb", 1000_u64.pow(3)),
    ("tb", 1000_u64.pow(4)),
    ("kib", 1 << 10),
    ("mib", 1 << 20),
    ("gib", 1 << 30),
    ("tib", 1 << 40),
];

/// `digits / scale`.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Decimal {
    digits: u64,
    scale: u64,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().replace('_', "");
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let digits = format!("{whole}{fraction}");
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let scale = 10_u64.checked_pow(fraction.len().try_into().ok()?)?;
        Some(Self { digits: digits.parse().ok()?, scale })
    }

    /// Rounded down.
    fn times(self, factor: u64) -> u128 {
        u128::from(self.digits) * u128::from(factor) / u128::from(self.scale)
    }
}

/// `2 MiB`, `1.5kB` or `300`, in bytes.
pub fn size(text: &str) -> Option<u64> {
    let text = text.trim();
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let (_, unit) =
        UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&text[number.len()..]))?;
    let number = Decimal::parse(number)?;
    // "1.500" may be meant as fifteen hundred, and no size has half a byte.
    if *unit == 1 && number.scale > 1 {
        return None;
    }
    number.times(*unit).try_into().ok()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Percent(Decimal);

impl Percent {
    pub fn parse(text: &str) -> Option<Self> {
        Decimal::parse(text.trim().strip_suffix('%')?).map(Self)
    }

    /// The most whole bytes that are within this part of `bytes`.
    pub fn of(self, bytes: u64) -> u64 {
        (self.0.times(bytes) / 100).try_into().unwrap_or(u64::MAX)
    }

    /// The most whole bytes that are within this much more than `bytes`, once that is multiplied
    /// by a fraction. Only the result is rounded.
    pub fn added_to(self, bytes: u64, numerator: u64, denominator: u64) -> u64 {
        let whole = 100 * u128::from(self.0.scale);
        let product = (u128::from(bytes) * u128::from(numerator))
            .checked_mul(whole + u128::from(self.0.digits));
        let Some(divisor) = whole.checked_mul(denominator.into()).filter(|&divisor| divisor > 0)
        else {
            return 0;
        };
        product.and_then(|product| (product / divisor).try_into().ok()).unwrap_or(u64::MAX)
    }

    pub fn is_over_100(self) -> bool {
        u128::from(self.0.digits) > 100 * u128::from(self.0.scale)
    }
}

impl fmt::Display for Percent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Decimal { digits, scale } = self.0;
        match scale.ilog10() as usize {
            0 => write!(out, "{digits}%"),
            places => write!(out, "{}.{:0places$}%", digits / scale, digits % scale),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_decimal_or_binary() {
        let sizes = ["300", "1 kB", "1KiB", "1.5 MB", " 2 mib ", "0.1 kB", "1_000 B"].map(size);
        assert_eq!(sizes, [300, 1000, 1024, 1_500_000, 2 << 20, 100, 1000].map(Some));
    }

    #[test]
    fn doubtful_sizes_are_refused() {
        for text in ["", "kB", "1,5 MB", "1.500", "-1", "1e3", "5%", "2 M", "99999999999 TB"] {
            assert_eq!(size(text), None, "{text}");
        }
    }

    #[test]
    fn percentages_are_exact() {
        let percent = Percent::parse("0.07 %").unwrap();
        assert_eq!((percent.of(10_000), percent.of(9_999)), (7, 6));
        assert_eq!(percent.to_string(), "0.07%");
    }
}
