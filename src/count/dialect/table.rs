//! Lookup tables in a root message, such as pprof's string table, and the fields that refer to
//! them. A trim uses this to remove the entries that only dropped data referred to.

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
    /// The full name of every field that refers to an entry. Omitting one makes trims corrupt data.
    pub references: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Addressing {
    /// An entry is referred to by its index, so a removed entry is replaced by an empty one.
    Index,
    /// An entry is referred to by the id in its field 1.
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

    /// The index 0 means "no entry", so the first entry is always kept.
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
