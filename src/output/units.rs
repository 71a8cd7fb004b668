//! Numbers for people: three significant digits, in powers of 1000.

/// `number` in at most four characters, and the prefix of its unit. The thresholds are the points
/// at which rounding would add a digit: 9.995 becomes `10.0`, and not `10.00`.
fn scaled(number: u64) -> (String, &'static str) {
    const PREFIXES: [&str; 7] = ["", "k", "M", "G", "T", "P", "E"];
    if number < 1000 {
        return (number.to_string(), "");
    }
    let mut value = number as f64;
    let mut power = 0;
    while value >= 999.5 {
        value /= 1000.0;
        power += 1;
    }
    let places = match value {
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    (format!("{value:.places$}"), PREFIXES[power])
}

/// A size as the reports show it, in three significant digits: `999 B`, `1.52 MB`.
pub fn size(bytes: u64) -> String {
    let (digits, prefix) = scaled(bytes);
    format!("{digits} {prefix}B")
}

/// `2.05 s`, or `0.0412 s`, with at least three significant digits down to a microsecond.
pub fn duration(nanos: u64) -> String {
    // 1 s is ten digits of nanoseconds and gets 12 - 10 = 2 decimal places. 0.1 s gets 3.
    let digits = nanos.to_string().len();
    let places = 12_usize.saturating_sub(digits).min(6);
    format!("{:.places$} s", crate::input::recording::seconds(nanos))
}

pub fn sign(number: i128) -> &'static str {
    match number {
        ..0 => "-",
        0 => "",
        1.. => "+",
    }
}

/// `+1.52 MB`, `-3 B`, `0 B`.
pub fn change(bytes: i128) -> String {
    format!("{}{}", sign(bytes), size(bytes.unsigned_abs().try_into().unwrap_or(u64::MAX)))
}

/// A size that need not be whole: `0.125 B`, `12.5 B`, `1.52 MB`.
pub fn fractional_size(bytes: f64) -> String {
    match bytes {
        0.0 | 99.95.. => size(bytes.round() as u64),
        9.995.. => format!("{bytes:.1} B"),
        0.9995.. => format!("{bytes:.2} B"),
        0.0005.. => format!("{bytes:.3} B"),
        _ => "<0.001 B".into(),
    }
}

/// At most five characters: `99999`, `123k`, `1.23M`.
pub fn compact(number: u64) -> String {
    if number < 100_000 {
        return number.to_string();
    }
    let (digits, prefix) = scaled(number);
    digits + prefix
}

pub fn fraction(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// A percentage. It is never rounded up to `100%` or down to `0%`.
pub fn share(part: u64, whole: u64) -> String {
    let percent = 100.0 * fraction(part, whole);
    if part == 0 {
        "0%".into()
    } else if percent < 0.05 {
        "<0.1%".into()
    } else if part < whole {
        format!("{:.1}%", percent.min(99.9))
    } else {
        format!("{percent:.0}%")
    }
}

/// The change from `old` to `new`, as a signed percentage.
pub fn growth(old: u64, new: u64) -> String {
    if old == 0 && new > 0 {
        return "from 0".into();
    }
    format!("{}{}", sign(i128::from(new) - i128::from(old)), share(old.abs_diff(new), old))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_adds_a_digit() {
        let sizes = [0, 999, 1000, 9_996, 999_499, 999_500, u64::MAX].map(size);
        assert_eq!(sizes, ["0 B", "999 B", "1.00 kB", "10.0 kB", "999 kB", "1.00 MB", "18.4 EB"]);
    }

    #[test]
    fn a_share_never_rounds_to_all_or_nothing() {
        assert_eq!(
            [1, 50_000, 99_999].map(|part| share(part, 100_000)),
            ["<0.1%", "50.0%", "99.9%"]
        );
    }
}
