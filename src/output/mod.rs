//! The formats. Each renders plain data, and measures nothing.

pub mod csv;
pub mod html;
pub mod json;
pub mod markdown;
pub mod pprof;
pub mod terminal;
pub mod tree;
pub mod units;
mod wording;

use std::io::{self, Write};

use crate::ops::Comparison;
use crate::ops::view::Selection;
use crate::profile::Profile;

impl Profile {
    /// Writes a gzipped pprof in the layout of Perfetto's `protoprofile`.
    pub fn write_pprof(&self, mut out: impl Write) -> io::Result<()> {
        pprof::write(self, &pprof::Options::default(), &mut out)
    }

    /// Writes the JSON report, which `protoprofile diff` and `check --baseline` can read.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        json::report(self, &Selection::default(), &mut out)?;
        out.flush()
    }
}

impl Comparison {
    /// Writes the JSON document of `protoprofile diff`, which also lists the files that changed.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::new(out);
        json::diff(&self.diff, &self.warnings, &Selection::default(), &mut out)?;
        out.flush()
    }
}
