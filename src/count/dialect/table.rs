//! The tables that the rest of a root message refers to, so that a trim can clear them.

#[derive(Debug)]
pub struct Tables {
    /// The full names of the root types that have them.
    pub roots: &'static [&'static str],
    pub all: &'static [Table],
}

/// A repeated field whose entries other fields refer to.
#[derive(Debug)]
pub struct Table {
    /// The full name of the field.
    pub field: &'static str,
    pub addressing: Addressing,
    pub holds_strings: bool,
    /// Whether the first entry stays even if nothing refers to it.
    pub keeps_first: bool,
    /// The full name of every field that refers to an entry. If one is missing, a trim corrupts the data.
    pub references: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Addressing {
    /// An entry is known by its position, so one that goes leaves an empty one in its place.
    Index,
    /// An entry is known by the id in its field 1.
    Id,
}

impl Table {
    pub const fn by_id(field: &'static str, references: &'static [&'static str]) -> Self {
        Self {
            field,
            addressing: Addressing::Id,
            holds_strings: false,
            keeps_first: false,
            references,
        }
    }

    /// The index 0 stands for no entry, so the first one stays.
    pub const fn by_index(field: &'static str, references: &'static [&'static str]) -> Self {
        Self { addressing: Addressing::Index, ..Self::by_id(field, references) }.keeping_first()
    }

    pub const fn of_strings(field: &'static str, references: &'static [&'static str]) -> Self {
        Self { holds_strings: true, ..Self::by_index(field, references) }
    }

    pub const fn keeping_first(self) -> Self {
        Self { keeps_first: true, ..self }
    }
}
