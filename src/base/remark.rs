//! What the library tells its user: notes, warnings, damage and the text of errors.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::setting::{LibraryWording, Setting, Wording};

/// A sentence in which each [`Setting`] stays a typed value, so that a front end can spell it in
/// its own way. `Display` spells a setting as the library's method, such as `depth(2)`.
///
/// It may quote the input. Pass it through [`printable`](crate::printable) on its way to a terminal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Remark(pub(crate) Vec<Phrase>);

/// One part of a remark.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Phrase {
    Text(String),
    Setting(Setting, Option<String>),
}

/// Joins texts, settings and other remarks into one [`Remark`].
macro_rules! remark {
    ($($phrase:expr),+ $(,)?) => {
        $crate::base::remark::Remark::default()$(.followed_by($phrase))+
    };
}
pub(crate) use remark;

impl Remark {
    /// The sentence, with its settings spelled by `wording`.
    pub fn worded(&self, wording: &dyn Wording) -> String {
        let phrases = self.0.iter().map(|phrase| match phrase {
            // Neighbouring texts are joined, so a text that is only a space lies between two
            // settings. Each front end has its own separator for that.
            Phrase::Text(text) if text == " " => wording.separator().to_owned(),
            Phrase::Text(text) => text.clone(),
            Phrase::Setting(setting, value) => wording.setting(*setting, value.as_deref()),
        });
        phrases.collect()
    }

    /// Appends `more`. Neighbouring texts are joined, so that remarks with the same text are equal.
    pub(crate) fn followed_by(mut self, more: impl Into<Self>) -> Self {
        for phrase in more.into().0 {
            match (self.0.last_mut(), phrase) {
                (Some(Phrase::Text(last)), Phrase::Text(text)) => last.push_str(&text),
                (_, phrase) => self.0.push(phrase),
            }
        }
        self
    }

    pub(crate) fn join(remarks: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let joined =
            remarks.into_iter().reduce(|all, next| all.followed_by(separator).followed_by(next));
        joined.unwrap_or_default()
    }
}

impl Setting {
    /// The setting with a value, as a part of a remark.
    pub(crate) fn with(self, value: impl fmt::Display) -> Remark {
        Remark(vec![Phrase::Setting(self, Some(value.to_string()))])
    }
}

impl From<Setting> for Remark {
    fn from(setting: Setting) -> Self {
        Self(vec![Phrase::Setting(setting, None)])
    }
}

impl From<String> for Remark {
    fn from(text: String) -> Self {
        Self(vec![Phrase::Text(text)])
    }
}

impl From<&str> for Remark {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.worded(&LibraryWording))
    }
}

/// A place where an input could not be read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Damage {
    /// The name of the input.
    pub input: String,
    /// The offset of the unreadable field's tag in the decompressed input. Inside a compressed
    /// packet or gRPC message, it is that of the outer record.
    pub offset: u64,
    /// The line number, from 1, if the input is JSON or text format. The offset is then in the
    /// text, and the reason names the field.
    pub line: Option<u64>,
    /// The path of the message that holds the unreadable field. It is empty at the top level.
    pub path: String,
    /// What was found, and the likely cause.
    pub reason: String,
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { input, offset, line, path, reason } = self;
        if let Some(line) = line {
            return write!(out, "{input}: line {line}: {reason}");
        }
        let place = if path.is_empty() { "at the top level".into() } else { format!("in {path}") };
        write!(out, "{input}: offset {offset}, {place}: {reason}")
    }
}

/// A result lists this many damaged places, and counts the rest.
pub const MAX_LISTED_DAMAGE: usize = 100;

/// Remarks in the order in which they were made, each once.
#[derive(Debug, Clone, Default)]
pub(crate) struct RemarkList {
    remarks: Vec<Remark>,
    seen: ahash::AHashSet<Remark>,
    /// The cached result of `texts`, which `push` clears.
    texts: OnceLock<Vec<String>>,
}

impl RemarkList {
    pub fn push(&mut self, remark: impl Into<Remark>) {
        let remark = remark.into();
        if self.seen.insert(remark.clone()) {
            self.remarks.push(remark);
            self.texts.take();
        }
    }

    pub fn extend(&mut self, remarks: impl IntoIterator<Item = impl Into<Remark>>) {
        for remark in remarks {
            self.push(remark);
        }
    }

    /// The remarks in the library's own wording.
    pub fn texts(&self) -> &[String] {
        self.texts.get_or_init(|| self.remarks.iter().map(Remark::to_string).collect())
    }
}

/// All that a result has to say besides its figures.
#[derive(Debug, Clone, Default)]
pub struct Remarks {
    pub(crate) notes: RemarkList,
    pub(crate) warnings: RemarkList,
    pub(crate) damage: Vec<Damage>,
    pub(crate) damage_count: u64,
    pub(crate) data_files: BTreeSet<PathBuf>,
}

impl Remarks {
    /// What was found out about the inputs, such as their type and wrappers.
    pub fn notes(&self) -> &[Remark] {
        &self.notes.remarks
    }

    /// What may make the result less useful than it could be.
    pub fn warnings(&self) -> &[Remark] {
        &self.warnings.remarks
    }

    /// The first 100 damaged places, in input order.
    pub fn damage(&self) -> &[Damage] {
        &self.damage
    }

    /// The number of all damaged places.
    pub fn damage_count(&self) -> u64 {
        self.damage_count
    }

    /// The files in which models among the inputs keep their external data, whether or not that was
    /// counted. No output should replace one.
    pub fn data_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.data_files.iter()
    }

    /// Adds what another result has to say.
    pub(crate) fn absorb(&mut self, other: &Self) {
        self.notes.extend(other.notes().iter().cloned());
        self.warnings.extend(other.warnings().iter().cloned());
        self.data_files.extend(other.data_files().cloned());
        let room = MAX_LISTED_DAMAGE.saturating_sub(self.damage.len());
        self.damage.extend(other.damage.iter().take(room).cloned());
        self.damage_count = self.damage_count.saturating_add(other.damage_count);
    }
}
