//! The formats. Each renders a finished result, and measures nothing.
//!
//! A file in `results/` says what one result shows, as a `Document` of tables. The terminal,
//! Markdown and CSV write those tables, whatever the result. JSON, HTML and pprof are written from
//! the result itself.

mod cells;
mod csv;
mod document;
mod format;
mod html;
mod json;
mod markdown;
mod phrases;
mod pprof;
mod recognise;
mod rendering;
mod results;
mod terminal;
mod units;
mod view;

pub use self::cells::{TextTable, TextTables};
pub use self::format::{Format, Frames};
pub use self::recognise::is_own_output;
pub use self::rendering::{Render, Rendering, Terminal};
pub use self::units::size as format_size;
