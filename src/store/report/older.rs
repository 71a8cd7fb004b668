//! Filling in what a report omits, especially a report from an earlier release. After this, no
//! other code needs to know how old a report is.

use crate::base::path::EXTERNAL;
use crate::count::plan::{ANY, FILE_KEY};
use crate::input::FileFacts;
use crate::profile::{Profile, ROOT, RowId, TypeKind};

/// The name that replaces all keys of an old report that has several, but does not say which row
/// belongs to which.
const ALL_KEYS: &str = "value";

/// Before reports had `has_external_data`, a warning with these words was the only sign of external
/// data that was not counted.
const UNCOUNTED_DATA: &str = "lie in external data files";

/// Whether the rows, the files or the warnings of a report show that it has external data.
pub fn shows_external_data(profile: &Profile) -> bool {
    profile.rows.iter().any(|row| row.is_extra(EXTERNAL))
        || profile.files.iter().any(|file| !file.data_files.is_empty())
        || profile.warnings().iter().any(|warning| warning.contains(UNCOUNTED_DATA))
}

/// The first reports did not list their files. One entry without a name then stands for them all.
pub fn add_missing_files(profile: &mut Profile) {
    if !profile.files.is_empty() || profile.total_bytes() == 0 {
        return;
    }
    let all_files = FileFacts {
        root: profile.root_type().map(str::to_owned),
        messages: profile.messages(),
        input_bytes: profile.input_bytes(),
        total_bytes: profile.total_bytes(),
        ..FileFacts::default()
    };
    profile.files = vec![all_files].into();
    profile.lists_files = false;
}

/// Sets the `key` of each row that is a value of a split. A report omits it if there is only one
/// key, and the oldest reports always omit it.
pub fn add_missing_keys(profile: &mut Profile) {
    let field_keys = profile.options.field_keys().count();
    if field_keys == 0 || profile.rows.iter().any(|row| row.key.is_some()) {
        return;
    }
    let values = Vec::from_iter(profile.rows.ids().filter(|&id| lacks_key(profile, id)));
    if field_keys > 1 && !values.is_empty() {
        profile.key_names.retain(|key| key == FILE_KEY);
        profile.key_names.push(ALL_KEYS.into());
    }
    let index = profile.key_names.iter().position(|key| key != FILE_KEY);
    for id in values {
        profile.rows[id].key = index.and_then(|index| index.try_into().ok());
    }
}

/// Whether the row `id` is a value of a `--by` key that is still to be set. Rows for files and for
/// types are values too, but need none.
fn lacks_key(profile: &Profile, id: RowId) -> bool {
    let row = &profile.rows[id];
    let parent = &profile.rows[row.parent];
    let is_type_in_any = &*row.type_name == ANY && !parent.is_value();
    let is_type_of_files = row.parent == ROOT && profile.is_mixed();
    let is_type_of_records = parent.type_kind == TypeKind::Several;
    let is_type = is_type_in_any || is_type_of_files || is_type_of_records;
    row.is_value() && !is_type && profile.key_of(id).is_none()
}
