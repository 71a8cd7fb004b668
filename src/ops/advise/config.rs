//! The rule `config`: the lines to change in the config that an input was recorded with. Each input
//! is read once more for it, split by the keys that its dialect asks for.

use std::collections::BTreeMap;

use ahash::AHashSet;

use super::advice::full_name;
use crate::base::error::Result;
use crate::base::path::Label;
use crate::count::cost::{CompressedSize, Cost};
use crate::count::dialect::{Advisor, AlsoTrack, ConfigAdvice, Dialect, MeasuredInput, NamedSize};
use crate::input::Input;
use crate::input::files::FileSet;
use crate::profile::{Profile, Sizes};
use crate::run::Run;
use crate::schema::Schema;

fn advisor_of(root_type: &str) -> Option<&'static Advisor> {
    Dialect::of_root(root_type)?.advisor.as_ref()
}

/// Whether all inputs have one type, whose dialect gives config advice, as Perfetto's does.
pub fn is_of_traces(profile: &Profile) -> bool {
    profile.root_type().and_then(advisor_of).is_some()
}

impl Run<'_> {
    /// The edits for the traces among `files`. `whole` is the profile of all the files, and
    /// `compressed` has their size with each codec.
    pub(super) fn config_advice(
        &self,
        files: &FileSet,
        whole: &Profile,
        compressed: &[CompressedSize],
    ) -> Result<ConfigAdvice> {
        let mut root_types = whole.files.iter().filter_map(|file| file.root.as_deref());
        let root_type = root_types.find(|name| advisor_of(name).is_some()).unwrap_or_default();
        let Some(advisor) = advisor_of(root_type) else { return Ok(ConfigAdvice::default()) };
        let traces = whole.files.iter().filter(|file| file.root.as_deref() == Some(root_type));
        let trace_names = AHashSet::from_iter(traces.map(|file| &*file.path));
        let mut measured = Vec::new();
        for input in self.inputs_of(files)? {
            if trace_names.contains(input.name()) {
                measured.push(self.measure_for(advisor, root_type, input)?);
            }
        }
        Ok((advisor.advise)(&measured, saved_by_gzip(whole, compressed)))
    }

    fn measure_for(
        &self,
        advisor: &Advisor,
        root_type: &str,
        input: Input<'static>,
    ) -> Result<MeasuredInput> {
        let builtin = Schema::new();
        let mut run = self.with_root_type(root_type, &builtin);
        run.options.by = advisor.keys.iter().map(|&key| key.into()).collect();
        run.options.depth = Some(advisor.depth);
        run.also_track = Some(AlsoTrack::Config);
        let (walk, ()) = run.walk(Box::new([input].into_iter()), ())?;
        let profile = run.profile_of(walk)?;
        let recording = profile.files.first().and_then(|file| file.recording.as_deref());
        Ok(MeasuredInput {
            total_bytes: profile.total_bytes(),
            recording: recording.cloned().unwrap_or_default(),
            values: advisor.keys.iter().map(|key| sizes_of_values(&profile, key)).collect(),
            fields: sizes_of_fields(&profile),
        })
    }
}

/// The bytes that gzip would save. It is `None` if some files are not traces, since the traces'
/// share of the saving is then unknown.
fn saved_by_gzip(whole: &Profile, compressed: &[CompressedSize]) -> Option<u64> {
    if !is_of_traces(whole) {
        return None;
    }
    let gzipped = compressed.iter().find(|size| size.basis.cost == Cost::GZIP)?;
    whole.total_bytes().checked_sub(gzipped.bytes).filter(|&saving| saving > 0)
}

fn named(name: String, sizes: Sizes) -> NamedSize {
    NamedSize { name, count: sizes.count, bytes: sizes.bytes }
}

/// The count and the bytes of each value of `key`.
fn sizes_of_values(profile: &Profile, key: &str) -> Vec<NamedSize> {
    let mut sizes = Vec::new();
    for table in profile.value_tables(None).into_iter().filter(|table| table.key == key) {
        for value in table.values {
            let (Label::Field(name) | Label::Value(name)) = value.label;
            sizes.push(named(name.to_string(), value.sizes));
        }
    }
    sizes
}

fn sizes_of_fields(profile: &Profile) -> Vec<NamedSize> {
    let mut fields = BTreeMap::<String, Sizes>::new();
    for row in profile.rows.iter().filter(|row| !row.is_value()) {
        if let Some(field) = row.field() {
            fields.entry(full_name(field)).or_default().add(row.sizes());
        }
    }
    fields.into_iter().map(|(name, sizes)| named(name, sizes)).collect()
}
