//! Joining similar warnings, which differ only in their names and figures, into one line.

use ahash::AHashMap;

use super::text::with_commas;

/// The line names this many of the other warnings, each by its first word that differs.
const NAMED_OTHERS: usize = 3;

/// One line for each kind of warning, in the order of the first of its kind. The line is that first
/// warning, and says how many more there are: `a.pb: is damaged (and 1 more like it: b.pb)`.
pub fn fold_warnings(warnings: &[String]) -> Vec<String> {
    let mut kinds = Vec::<Vec<&str>>::new();
    let mut index_by_words = AHashMap::new();
    for warning in warnings {
        let index = *index_by_words.entry(plain_words(warning)).or_insert(kinds.len());
        if index == kinds.len() {
            kinds.push(Vec::new());
        }
        kinds[index].push(warning);
    }
    kinds.iter().map(|kind| line(kind[0], &kind[1..])).collect()
}

/// The words that have only letters, unlike most figures, paths and patterns. Warnings of one kind
/// share them.
fn plain_words(warning: &str) -> Vec<&str> {
    let words = warning.split(' ').map(without_punctuation);
    words.filter(|word| word.chars().all(char::is_alphabetic)).collect()
}

fn without_punctuation(word: &str) -> &str {
    word.trim_end_matches([',', ';', ':'])
}

fn line(first: &str, others: &[&str]) -> String {
    if others.is_empty() {
        return first.to_owned();
    }
    let mut differences = Vec::new();
    for other in others.iter().take(NAMED_OTHERS) {
        let mut pairs = other.split(' ').zip(first.split(' '));
        if let Some((word, _)) = pairs.find(|(word, first_word)| word != first_word) {
            differences.push(without_punctuation(word));
        }
    }
    if others.len() > NAMED_OTHERS {
        differences.push("…");
    }
    let count = with_commas(others.len() as u64);
    format!("{first} (and {count} more like it: {})", differences.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similar_warnings_are_one_line() {
        let mut warnings = Vec::from_iter((1..6).map(|n| format!("m{n}.pb: lost {n}0 bytes")));
        warnings.insert(1, "m1.pb: is damaged".into());
        let first = "m1.pb: lost 10 bytes (and 4 more like it: m2.pb, m3.pb, m4.pb, …)";
        assert_eq!(fold_warnings(&warnings), [first, "m1.pb: is damaged"]);
    }
}
