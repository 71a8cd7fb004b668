//! Advice about the config that made an input, where the input holds its own.

/// How a dialect finds the lines of a config that would make an input smaller.
#[derive(Debug)]
pub struct Advisor {
    /// The named keys that the input must be split by.
    pub keys: &'static [&'static str],
    /// How many levels of paths must be measured.
    pub depth: usize,
    /// Finds the edits. It is given the encoded config, if the input has one.
    pub advise: fn(Option<&[u8]>, &ConfigSizes) -> Vec<ConfigEdit>,
}

/// The messages that have one value of a key, or that are one field.
#[derive(Debug, Clone, Default)]
pub struct NamedSize {
    pub name: String,
    pub count: u64,
    pub bytes: u64,
}

/// What has been measured for an [`Advisor`].
#[derive(Debug, Default)]
pub struct ConfigSizes {
    /// The values of each of its keys.
    pub values: Vec<Vec<NamedSize>>,
    /// Each field, by its full name.
    pub fields: Vec<NamedSize>,
    /// What gzip and zstd would save, unless parts of the input are compressed already.
    pub saved_by_gzip: Option<u64>,
    pub saved_by_zstd: Option<u64>,
}

/// One line to remove from a config or to add to it.
#[derive(Debug)]
pub struct ConfigEdit {
    /// The full name of the config's field.
    pub field: &'static str,
    pub edit: String,
    pub saves_bytes: u64,
    /// Whether the edit would leave next to nothing, so that it is listed after the others.
    pub is_drastic: bool,
}
