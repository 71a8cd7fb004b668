//! The names of types and fields, made safe for paths.

use std::borrow::Cow;
use std::sync::Arc;

pub fn qualified(scope: &str, name: &[u8]) -> Arc<str> {
    let name = identifier(name);
    if scope.is_empty() { name.into() } else { [scope, &name].join(".").into() }
}

fn is_identifier(name: &[u8]) -> bool {
    let begins_well = name.first().is_some_and(|first| !first.is_ascii_digit());
    begins_well && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `name`, changed if need be so that it cannot pass for a number, a path or markup.
pub fn identifier(name: &[u8]) -> Cow<'_, str> {
    if is_identifier(name)
        && let Ok(name) = str::from_utf8(name)
    {
        return name.into();
    }
    let name = String::from_utf8_lossy(name);
    let kept = name.replace(|character: char| !character.is_alphanumeric(), "_");
    let begins_well = kept.starts_with(|first: char| !first.is_ascii_digit());
    if begins_well { kept.into() } else { format!("_{kept}").into() }
}

/// `name`, with each part between its dots made an [`identifier`].
pub fn dotted_identifier(name: &[u8]) -> Cow<'_, str> {
    let parts = || name.split(|&byte| byte == b'.');
    if name.is_empty() || parts().all(is_identifier) {
        return String::from_utf8_lossy(name);
    }
    parts().map(identifier).collect::<Vec<_>>().join(".").into()
}
