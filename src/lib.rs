//! Why is this protobuf so big? `protoprofile` walks serialized messages by their descriptors and
//! counts the bytes at each field path: exactly, in one pass, on every core and in flat memory.
//!
//! ```
//! use protoprofile::{Input, Profiler, Schema};
//!
//! let mut schema = Schema::new();
//! schema.add_proto_files(["fixtures/library.proto"], ["fixtures"])?;
//! let profiler = Profiler::new(&schema).root_type("library.Shelf");
//!
//! // One book, whose title is "Emma".
//! let shelf = b"\x12\x06\x0a\x04Emma";
//! let profile = profiler.profile(Input::bytes(shelf))?;
//!
//! let sizes: Vec<_> = profile.paths().map(|row| (row.path, row.bytes)).collect();
//! assert_eq!(sizes, [("books".into(), 8), ("books.title".into(), 6)]);
//!
//! let mut pprof = Vec::new();
//! profile.write_pprof(&mut pprof)?;
//!
//! // A reader works as well, and a visitor sees each field where it lies.
//! let mut seen = Vec::new();
//! profiler.visit(Input::reader(&shelf[..]), |field| {
//!     seen.push((field.path.to_owned(), field.offset, field.header_bytes, field.payload_bytes));
//! })?;
//! assert_eq!(seen, [("books.title".into(), 2, 2, 4), ("books".into(), 0, 2, 6)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A service can cost its messages, add their profiles up, keep the sum and compare it later:
//!
//! ```
//! use protoprofile::{Comparison, Cost, Input, Profile, Profiler, Schema};
//!
//! let set = std::fs::read("fixtures/library.binpb")?;
//! let pool = prost_reflect::DescriptorPool::decode(&set[..])?;
//! let schema = Schema::try_from(&pool.get_message_by_name("library.Shelf").unwrap())?;
//! let profiler = Profiler::new(&schema).cost(Cost::GZIP);
//!
//! let emma = profiler.profile(Input::bytes(b"\x12\x06\x0a\x04Emma"))?;
//! let ulysses = profiler.profile(Input::bytes(b"\x12\x09\x0a\x07Ulysses"))?;
//! let mut saved = Vec::new();
//! Profile::merge([&emma, &ulysses])?.save(&mut saved)?;
//!
//! let both = Profile::load(Input::bytes(&saved))?;
//! let books = both.top_level().find(|node| node.name() == "books").unwrap();
//! let title = books.children().next().unwrap();
//! assert_eq!((title.name(), title.number(), title.sizes().bytes), ("title", Some(1), 15));
//! assert!(title.sizes().compressed_bytes.is_some());
//!
//! let total = Comparison::new(&emma, &both)?.total();
//! assert_eq!((total.old_bytes, total.new_bytes), (8, 19));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every command of the program is a method that takes a [`FileSet`], and its result renders in
//! any of the command's formats. With bytes in memory and one thread, nothing else is needed:
//!
//! ```
//! use protoprofile::{BudgetFile, FileChoice, FileSet, Format, Location, Profiler, Render, Rendering, Schema};
//!
//! let budgets = BudgetFile::parse("sizes.toml", b"[[budget]]\nmax_bytes = 5")?;
//! let shelf = Location::bytes("shelf.pb", &b"\x12\x06\x0a\x04Emma"[..]);
//! let files = FileSet::find([shelf], FileChoice::default())?;
//!
//! let report = Profiler::new(&Schema::new()).threads(1).check(&budgets, &files, None)?;
//! assert!(!report.passed());
//!
//! let mut text = Vec::new();
//! report.render(&Rendering::new(Format::Tree), &mut text)?;
//! assert!(String::from_utf8(text)?.contains("8 B, over max_bytes 5 B by 3 B"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Schema`] that is given no files knows Perfetto traces, pprof, OTLP, ONNX and more, and a
//! [`Profiler`] that is given no root type finds it. Damaged input is not an [`Error`]: it is
//! counted, and listed by [`Profile::damage`].
//!
//! The default feature `cli` is the command line. Turn it off to leave its dependencies out.

// Each module uses only those above it.
mod base;

mod input;

mod schema;

mod count;

mod profile;

mod store;

mod run;

mod ops;

mod output;

mod flags;

#[cfg(feature = "cli")]
pub mod cli;

/// Runs the example in the library's page of the docs.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(any(feature = "test-hooks", fuzzing))]
pub mod test_hooks;

pub use crate::base::compression::Compression;
pub use crate::base::error::{Error, ErrorKind};
pub use crate::base::memory::{guard_memory, require_memory};
pub use crate::base::name_glob::NameGlob;
pub use crate::base::pattern::Pattern;
pub use crate::base::remark::{Damage, Remark, Remarks};
pub use crate::base::setting::{Setting, Wording};
pub use crate::base::similar_warnings::fold_warnings;
pub use crate::base::text::printable;
pub use crate::count::cost::{Cost, CostUnit};
pub use crate::count::plan::{KeyWord, named_keys};
pub use crate::count::probe::Visit;
pub use crate::flags::Flags;
pub use crate::input::files::{FileChoice, FileSet, Location};
pub use crate::input::{Encoding, Framing, Input, Progress};
pub use crate::ops::advise::{Advice, AdviceReport, AdviceRule};
pub use crate::ops::check::{AuditChanges, BudgetFile, CheckReport, Contributor, Outcome, Verdict};
pub use crate::ops::diff::{Comparison, PathChange, SizeChange};
pub use crate::ops::report::ReportRequest;
pub use crate::ops::trim::{TrimReport, TrimRequest};
pub use crate::ops::types::{ListedType, TypeList, TypeScore};
pub use crate::output::{
    Format, Frames, Render, Rendering, Terminal, TextTable, TextTables, format_size, is_own_output,
};
pub use crate::profile::{Node, PathSizes, Profile, TopRow};
pub use crate::run::{Options, Profiler};
pub use crate::schema::Schema;
