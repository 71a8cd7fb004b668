//! The titles, cells and warnings that several results have.

use std::io::{self, BufWriter, Write};

use crate::base::pattern::Pattern;
use crate::base::setting::Setting;
use crate::base::text::{counted, with_commas};
use crate::output::document::{Document, Space, Text, TextStyle, Title, quote, words};
use crate::output::format::Format;
use crate::output::phrases::totals;
use crate::output::rendering::{Render, Rendering};
use crate::output::view::{Line, RankedTree, View, shown_path};
use crate::profile::{Numbered, PathTree, Profile, ROOT};
use crate::schema::short_name;

pub const OVERLAP_NOTE: &str = "Rows overlap, since some values lie within others.";

/// The focus of `rendering`, if it has one that matches none of the `rows`.
pub fn unmatched_focus<'r, T: Numbered>(
    rows: &PathTree<T>,
    rendering: &'r Rendering,
) -> Option<&'r Pattern> {
    rendering.focus.as_ref().filter(|focus| rows.matches(focus).is_empty())
}

/// The warnings of `result` as text, with settings spelled as the front end spells them.
pub fn worded_warnings(result: &impl Render, rendering: &Rendering) -> io::Result<Vec<String>> {
    let warnings = result.warnings_for(rendering).map_err(io::Error::other)?;
    Ok(warnings.iter().map(|warning| rendering.word(warning)).collect())
}

/// The error for a `format` that is not among [`Render::FORMATS`].
pub fn unsupported_format<R: Render>(format: Format) -> io::Result<()> {
    Err(io::Error::other(format.not_among(R::FORMATS)))
}

pub fn write_buffered(result: &impl Render, format: Format, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    result.render(&Rendering::new(format), &mut out)?;
    out.flush()
}

/// The subject of a title: the root type, or a description if there is no single type.
pub fn subject(root_type: Option<&str>, is_mixed: bool) -> Text {
    match root_type {
        Some(name) => quote(name),
        None if is_mixed => words("files of several types"),
        None => words("messages with no schema"),
    }
}

/// A document about `profile` that has only its title so far.
pub fn document_about<'r>(topic: &'static str, profile: &Profile) -> Document<'r> {
    let mut title = Title {
        subject: subject(profile.root_type(), profile.is_mixed()),
        summary: format!("{}.", totals(profile)),
        damage: None,
    };
    let places = profile.remarks.damage_count();
    if places > 0 {
        title.damage = Some(format!("The input is damaged in {}.", counted(places, "place")));
    }
    Document { topic, title: Some(title), ..Document::default() }
}

/// The name of a row that stands for the rest, such as `3 more files`.
pub fn rest_name(what: String, space: Space) -> Text {
    match space {
        Space::Screen { .. } => words(format!("({what})")).in_style(TextStyle::Faint),
        Space::Comment => words(what),
    }
}

pub fn more_rows(count: usize, space: Space) -> Text {
    rest_name(format!("{} more", with_commas(count as u64)), space)
}

/// The name of the row for the bytes that `key` does not apply to, such as `(no name)` for the key
/// `shop.Item.name~^a`. Anything from a `:` or a `~` onwards is dropped.
pub fn without_key(key: &str) -> Text {
    let field = key.split([':', '~']).next().unwrap_or(key);
    words("(no ").and(quote(short_name(field))).and(words(")")).in_style(TextStyle::Faint)
}

/// The rows of a tree that suit the `space`, and a note if some of them are closed.
pub fn view_for(
    tree: &impl RankedTree,
    rendering: &Rendering,
    space: Space,
) -> (View, Option<String>) {
    let view = match space {
        Space::Screen { rows: Some(rows) } => View::fitting(tree, rendering, rows),
        Space::Screen { rows: None } | Space::Comment => View::for_people(tree, rendering),
    };
    if !view.has_closed_rows() {
        return (view, None);
    }
    let focus = rendering.word(&Setting::Focus.with("PATH"));
    let all_rows = rendering.word(&Setting::Rows.with(0));
    let how = format!("Open it with {focus}, or all with {all_rows}.");
    let note = match space {
        Space::Screen { rows: Some(_) } => format!("… is closed to fit the window. {how}"),
        Space::Screen { rows: None } => {
            format!("… is a row that is small or deep, left closed. {how}")
        }
        Space::Comment => {
            format!("What lies beneath rows under 1% is left out; `{all_rows}` gives every row.")
        }
    };
    (view, Some(note))
}

/// The heading of the names that [`line_name`] gives.
pub fn line_heading(space: Space) -> &'static str {
    match space {
        Space::Screen { .. } => "field",
        Space::Comment => "path",
    }
}

/// The name of a `line` of a tree, and then the `suffix`. A screen has its indented label, and a
/// pull-request comment has its whole path.
pub fn line_name<T>(tree: &PathTree<T>, line: &Line, suffix: Text, space: Space) -> Text {
    match *line {
        Line::Row { row, .. } if space == Space::Comment => {
            quote(shown_path(tree, row)).and(suffix)
        }
        Line::Row { row, level, is_closed } => {
            let name = quote(tree[row].label.to_string()).and(suffix).at_level(level);
            if is_closed { name.and(words(" …")) } else { name }
        }
        Line::Rest { ref rows, level } => {
            let name = more_rows(rows.len(), space);
            let parent = tree[rows[0]].parent;
            if space == Space::Comment && parent != ROOT {
                name.and(words(" in ")).and(quote(shown_path(tree, parent)))
            } else {
                name.at_level(level)
            }
        }
    }
}
