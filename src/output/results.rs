//! Which renderer each result has for each format.

use std::io::{self, BufWriter, Write};

use super::{Format, Render, Rendering, csv, html, json, markdown, pprof, tree};
use crate::base::error::{Error, Result};
use crate::base::remark::{Remark, Remarks, remark};
use crate::base::setting::Setting;
use crate::ops::advise::AdviceReport;
use crate::ops::check::CheckReport;
use crate::ops::diff::Comparison;
use crate::ops::trim::TrimReport;
use crate::ops::types::TypeList;
use crate::profile::{Numbered, PathTree, Profile};

impl Format {
    /// An error unless this is one of the `formats` that a result has.
    pub fn require_among(self, formats: &[Self]) -> Result<()> {
        if formats.contains(&self) {
            return Ok(());
        }
        let names = Vec::from_iter(formats.iter().map(Self::to_string)).join(", ");
        Err(Error::usage(format!("this command has no {self} format; choose from {names}")))
    }
}

/// The warnings that any result has.
fn common_warnings<R: Render>(result: &R, rendering: &Rendering) -> Result<Vec<Remark>> {
    rendering.format.require_among(R::FORMATS)?;
    Ok([&rendering.more_warnings, result.remarks().warnings()].concat())
}

fn unmatched_focus<T: Numbered>(rows: &PathTree<T>, rendering: &Rendering) -> Option<Remark> {
    let focus = rendering.focus.as_ref().filter(|focus| rows.matches(focus).is_empty());
    focus.map(|focus| focus.no_match(Setting::Focus))
}

fn worded_warnings(result: &impl Render, rendering: &Rendering) -> io::Result<Vec<String>> {
    let warnings = result.warnings_for(rendering).map_err(io::Error::other)?;
    Ok(warnings.iter().map(|warning| rendering.word(warning)).collect())
}

/// Text and Markdown end with the `warnings`. The other formats have a place of their own for them.
fn end(warnings: &[String], rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
    match rendering.format {
        Format::Tree | Format::Top if !rendering.hides_warnings => tree::warnings(warnings, out),
        Format::Markdown => {
            markdown::warnings(warnings, rendering, out)?;
            writeln!(out, "\n{}", markdown::MARK)
        }
        _ => Ok(()),
    }
}

impl Render for Profile {
    const FORMATS: &[Format] = {
        use Format::*;
        &[Pprof, Tree, Top, Json, Csv, Markdown, Html, Sizes]
    };

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        if self.is_from_report() && matches!(rendering.format, Format::Pprof | Format::Sizes) {
            let message = "a JSON report holds too little for a pprof or a saved profile; give the input itself";
            return Err(Error::usage(message));
        }
        let mut warnings = common_warnings(self, rendering)?;
        if rendering.format == Format::Sizes
            && (rendering.rows.is_some() || rendering.focus.is_some())
        {
            let start = "a saved profile holds every row, so ";
            warnings.push(remark![
                start,
                Setting::Rows,
                " and ",
                Setting::Focus,
                " have no effect on it"
            ]);
        }
        warnings.extend(unmatched_focus(&self.rows, rendering));
        Ok(warnings)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Pprof => pprof::write(self, &warnings, rendering, out),
            Format::Tree => return tree::report(self, &warnings, rendering, out),
            Format::Top if self.options.by.is_empty() => tree::top(self, rendering, out),
            Format::Top => tree::values(self, rendering, out),
            Format::Json => json::report(self, &warnings, rendering, out),
            Format::Csv => csv::report(self, rendering, out),
            Format::Markdown => markdown::report(self, rendering, out),
            Format::Html => html::report(self, &warnings, rendering, out),
            Format::Sizes => self.save(&mut *out),
        }?;
        end(&warnings, rendering, out)
    }
}

impl Render for Comparison {
    const FORMATS: &[Format] =
        &[Format::Tree, Format::Top, Format::Json, Format::Csv, Format::Markdown, Format::Html];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        let mut warnings = common_warnings(self, rendering)?;
        warnings.extend(unmatched_focus(&self.changes.rows, rendering));
        Ok(warnings)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        // A diff has no place for damage other than among its warnings.
        let mut warnings = worded_warnings(self, rendering)?;
        warnings.extend(self.remarks.damage().iter().map(|damage| format!("damaged: {damage}")));
        match rendering.format {
            Format::Json => json::diff(self, &warnings, rendering, out),
            Format::Csv => csv::diff(self, rendering, out),
            Format::Markdown => markdown::diff(self, rendering, out),
            Format::Html => html::diff(self, &warnings, rendering, out),
            Format::Top if self.is_split() => tree::changed_values(self, rendering, out),
            Format::Top => {
                let by_field = self.by_field(rendering.focus.as_ref());
                return tree::diff(self, &by_field, &warnings, &rendering.without_focus(), out);
            }
            _ => return tree::diff(self, &self.changes, &warnings, rendering, out),
        }?;
        end(&warnings, rendering, out)
    }
}

impl Render for CheckReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        common_warnings(self, rendering)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Json => json::check(self, &warnings, out),
            Format::Markdown => markdown::check(self, rendering, out),
            _ => tree::check(self, rendering, out),
        }?;
        end(&warnings, rendering, out)
    }
}

impl Render for AdviceReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Csv, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.profile.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        common_warnings(self, rendering)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Json => json::advice(self, &warnings, rendering, out),
            Format::Csv => csv::advice(self, rendering, out),
            Format::Markdown => markdown::advice(self, rendering, out),
            _ => tree::advice(self, rendering, out),
        }?;
        end(&warnings, rendering, out)
    }
}

impl Render for TrimReport {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json, Format::Markdown];

    fn remarks(&self) -> &Remarks {
        &self.profile.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        common_warnings(self, rendering)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Json => json::trim(self, &warnings, out),
            Format::Markdown => markdown::trim(self, rendering, out),
            _ => tree::trim(self, rendering.terminal, out),
        }?;
        end(&warnings, rendering, out)
    }
}

impl Render for TypeList {
    const FORMATS: &[Format] = &[Format::Tree, Format::Json];

    fn remarks(&self) -> &Remarks {
        &self.remarks
    }

    fn warnings_for(&self, rendering: &Rendering) -> Result<Vec<Remark>> {
        common_warnings(self, rendering)
    }

    fn render(&self, rendering: &Rendering, out: &mut dyn Write) -> io::Result<()> {
        let warnings = worded_warnings(self, rendering)?;
        match rendering.format {
            Format::Json => json::types(self, &warnings, rendering, out),
            _ => tree::types(self, rendering, out),
        }?;
        end(&warnings, rendering, out)
    }
}

fn write_buffered(result: &impl Render, format: Format, out: impl Write) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    result.render(&Rendering::new(format), &mut out)?;
    out.flush()
}

impl Profile {
    /// Writes a gzipped pprof in the layout of Perfetto's `protoprofile`.
    pub fn write_pprof(&self, out: impl Write) -> io::Result<()> {
        write_buffered(self, Format::Pprof, out)
    }

    /// Writes the JSON report, which can be a side of a diff or the baseline of a check.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        write_buffered(self, Format::Json, out)
    }
}

impl Comparison {
    /// Writes the JSON document of a diff, which also lists the files that changed.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        write_buffered(self, Format::Json, out)
    }
}
