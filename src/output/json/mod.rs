//! The JSON formats, which are stored and must stay readable: keys may be added, never changed.
//! Each has a version of its own. Each row takes one line, so that saved reports compare well as text.

use std::io::{self, Write};

use serde::Serialize;

pub use self::commands::{advice, check, trim, types};
use crate::base::text;
use crate::count::tally::Figures;
use crate::ops::diff::Diff;
use crate::ops::snapshot::Sizes;
use crate::ops::view::{Selection, View};
use crate::profile::{MessageBytes, Profile, REPORT_VERSION, TotalCost};

const DIFF_VERSION: u64 = 1;

/// A JSON value, on one line and harmless in a terminal.
pub fn encode(value: &impl Serialize) -> io::Result<String> {
    Ok(text::printable(&serde_json::to_string(value)?))
}

/// Members are written in the order given, as they come.
struct Document<'w>(&'w mut dyn Write);

/// One line with these keys, in this order. Those after the semicolon are left out if they are `None`.
macro_rules! row {
    ($($key:literal: $value:expr),+ $(,)? $(; $($optional_key:literal: $option:expr),+ $(,)?)?) => {
        (|| {
            let members = [
                $(Some(($key, encode(&$value)?)),)+
                $($($option.map(|it| encode(&it)).transpose()?.map(|it| ($optional_key, it)),)+)?
            ];
            let members = members.into_iter().flatten().map(|(key, it)| format!("\"{key}\": {it}"));
            io::Result::Ok(members.collect::<Vec<_>>().join(", "))
        })()
    };
}

// This module follows the macro, which it uses.
mod commands;

fn total_cost(profile: &Profile) -> Option<TotalCost> {
    Some(TotalCost { basis: profile.cost?, compressed_bytes: profile.compressed_bytes()? })
}

impl<'w> Document<'w> {
    fn begin(version: u64, out: &'w mut dyn Write) -> io::Result<Self> {
        write!(out, "{{\n  \"version\": {version}")?;
        Ok(Self(out))
    }

    fn member(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        write!(self.0, ",\n  \"{key}\": {}", encode(&value)?)
    }

    fn optional(&mut self, key: &str, value: Option<impl Serialize>) -> io::Result<()> {
        value.map_or(Ok(()), |value| self.member(key, value))
    }

    fn rows(
        &mut self,
        key: &str,
        rows: impl Iterator<Item = io::Result<String>>,
    ) -> io::Result<()> {
        write!(self.0, ",\n  \"{key}\": [")?;
        let mut is_empty = true;
        for row in rows {
            write!(self.0, "{}\n    {{{}}}", if is_empty { "" } else { "," }, row?)?;
            is_empty = false;
        }
        write!(self.0, "{}]", if is_empty { "" } else { "\n  " })
    }

    fn end(mut self, warnings: &[String]) -> io::Result<()> {
        self.member("warnings", warnings)?;
        writeln!(self.0, "\n}}")
    }
}

pub fn report(profile: &Profile, selection: &Selection, out: &mut dyn Write) -> io::Result<()> {
    let view = View::for_programs(profile, selection);
    let mut document = Document::begin(REPORT_VERSION, out)?;
    document.member("root", profile.root_type())?;
    document.member("messages", profile.messages())?;
    document.member("input_bytes", profile.input_bytes())?;
    document.member("total_bytes", profile.total_bytes())?;
    let Figures { min, median, max, .. } = profile.message_sizes();
    document.member("message_bytes", MessageBytes { min, median, max })?;
    document.optional("cost", total_cost(profile))?;
    document.member("options", &profile.options)?;
    document
        .member("partial", profile.is_partial || view.nodes().count() < profile.row_ids().len())?;
    let fields = profile.table(view.nodes()).map(|it| {
        row! {
            "path": it.path, "type": it.type_name, "count": it.count, "bytes": it.bytes,
            "payload_bytes": it.payload_bytes, "min": it.min, "median": it.median, "max": it.max;
            "compressed_bytes": it.compressed_bytes,
        }
    });
    document.rows("fields", fields)?;
    let files = profile.files.iter().map(|it| {
        row! { "name": it.name, "root": it.root, "messages": it.messages, "input_bytes": it.input_bytes, "total_bytes": it.total_bytes }
    });
    document.rows("files", files)?;
    let damage = profile.damage().iter().map(|it| {
        row! { "input": it.input, "offset": it.offset, "path": it.path, "reason": it.reason }
    });
    document.rows("damage", damage)?;
    if let Some(largest) = &profile.largest {
        let largest = largest.iter().map(|it| {
            row! { "input": it.input, "offset": it.offset, "path": it.path, "label": it.label, "bytes": it.bytes }
        });
        document.rows("largest", largest)?;
    }
    document.end(profile.warnings())
}

pub fn diff(
    diff: &Diff,
    warnings: &[String],
    selection: &Selection,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (ranked, is_partial) = diff.ranked(selection);
    let mut document = Document::begin(DIFF_VERSION, out)?;
    document.member("root", &diff.root_type)?;
    document.member("old_bytes", diff.total().old.bytes)?;
    document.member("new_bytes", diff.total().new.bytes)?;
    document.member("old_input_bytes", diff.input_bytes.0)?;
    document.member("new_input_bytes", diff.input_bytes.1)?;
    let compressed = |sizes: Sizes| diff.cost.map(|_| sizes.compressed_bytes);
    document.optional("cost", diff.cost)?;
    document.optional("old_compressed_bytes", compressed(diff.total().old))?;
    document.optional("new_compressed_bytes", compressed(diff.total().new))?;
    document.optional("old_units", diff.per.as_ref().map(|per| per.units.0))?;
    document.optional("new_units", diff.per.as_ref().map(|per| per.units.1))?;
    document.member("partial", is_partial)?;
    if let Some(files) = &diff.files {
        let files = files.iter().map(
            |it| row! { "name": it.name, "old_bytes": it.bytes().0, "new_bytes": it.bytes().1 },
        );
        document.rows("files", files)?;
    }
    let fields = ranked.map(|(path, it)| {
        row! {
            "path": path, "old_bytes": it.old.bytes, "new_bytes": it.new.bytes,
            "delta_bytes": it.delta(), "old_count": it.old.count, "new_count": it.new.count;
            "old_compressed_bytes": compressed(it.old), "new_compressed_bytes": compressed(it.new),
        }
    });
    document.rows("fields", fields)?;
    document.end(warnings)
}
