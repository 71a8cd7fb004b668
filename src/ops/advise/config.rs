//! The rule `config`: the lines to change in the config that an input was recorded with. Each input
//! is read once more for it, split by the keys that its dialect asks for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ahash::AHashMap;

use super::{Advice, full_name};
use crate::base::error::Result;
use crate::base::path::Label;
use crate::count::cost::{CompressedSize, Cost};
use crate::count::dialect::{Advisor, ConfigEdit, ConfigSizes, Dialect, Interest, NamedSize};
use crate::input::Input;
use crate::input::files::FileSet;
use crate::profile::{Profile, Sizes};
use crate::run::{Options, Profiler};

pub const CONFIG: &str = "config";

fn advisor_of(root_type: Option<&str>) -> Option<&'static Advisor> {
    Dialect::of_root(root_type?)?.advisor.as_ref()
}

pub fn is_of_traces(profile: &Profile) -> bool {
    advisor_of(profile.root_type()).is_some()
}

impl Profiler<'_> {
    /// The edits for each of `files`, of which `whole` is the profile. Equal edits are added up.
    pub(super) fn config_advice(
        &self,
        files: &FileSet,
        whole: &Profile,
        compressed: &[CompressedSize],
    ) -> Result<Vec<Advice>> {
        let roots = whole.files.iter().filter(|file| advisor_of(file.root.as_deref()).is_some());
        let roots: AHashMap<_, _> =
            roots.filter_map(|file| Some((&*file.path, file.root.as_deref()?))).collect();
        if roots.is_empty() {
            return Ok(Vec::new());
        }
        let is_plain = is_of_traces(whole) && whole.total_bytes() == whole.input_bytes();
        let mut unclaimed = compressed.iter().filter(|_| is_plain).collect::<Vec<_>>();
        let mut by_edit = BTreeMap::<_, (bool, Advice)>::new();
        for input in self.inputs_of(files)? {
            let Some((&root, advisor)) =
                roots.get(input.name()).and_then(|root| Some((root, advisor_of(Some(root))?)))
            else {
                continue;
            };
            let profile = self.split_for(advisor, root, input)?;
            // Compression was measured over all the files, so only the first may claim it.
            let compressed = std::mem::take(&mut unclaimed);
            let saved_by = |cost: Cost| {
                let size = compressed.iter().find(|size| size.basis.cost == cost)?;
                whole.total_bytes().checked_sub(size.bytes)
            };
            let sizes = ConfigSizes {
                saved_by_gzip: saved_by(Cost::GZIP),
                saved_by_zstd: saved_by(Cost::ZSTD),
                ..sizes_in(&profile, advisor)
            };
            let config =
                profile.files.first().and_then(|file| file.recording.as_ref()?.config.as_deref());
            for ConfigEdit { field, edit, saves_bytes, is_drastic } in
                (advisor.advise)(config, &sizes)
            {
                let first = Advice {
                    rule: CONFIG,
                    field: field.into(),
                    edit: edit.clone(),
                    ..Advice::default()
                };
                let (_, advice) = by_edit.entry(edit).or_insert((is_drastic, first));
                advice.saves_bytes += saves_bytes;
            }
        }
        let mut ranked =
            Vec::from_iter(by_edit.into_values().filter(|(_, advice)| advice.saves_bytes > 0));
        ranked.sort_by_key(|(is_drastic, advice)| (*is_drastic, Reverse(advice.saves_bytes)));
        Ok(ranked.into_iter().map(|(_, advice)| advice).collect())
    }

    fn split_for(&self, advisor: &Advisor, root: &str, input: Input<'static>) -> Result<Profile> {
        let mut profiler = self.with_other_options(Options {
            root_type: Some(root.into()),
            framing: self.options.framing,
            encoding: self.options.encoding,
            compression: self.options.compression,
            by: advisor.keys.iter().map(|&key| key.into()).collect(),
            depth: Some(advisor.depth),
            ..Options::default()
        });
        profiler.interest = Some(Interest::Config);
        let (walk, ()) = profiler.without_guesses().walk(Box::new([input].into_iter()), ())?;
        profiler.name(walk, |_| ())
    }
}

fn sizes_in(profile: &Profile, advisor: &Advisor) -> ConfigSizes {
    let named = |name: String, Sizes { count, bytes, .. }| NamedSize { name, count, bytes };
    let tables = profile.value_tables(None);
    let values_of = |key: &&str| {
        let values =
            tables.iter().filter(|table| table.key == *key).flat_map(|table| &table.values);
        let values = values.map(|value| {
            let (Label::Field(name) | Label::Value(name)) = value.label;
            named(name.to_string(), value.sizes)
        });
        values.collect()
    };
    let mut fields = BTreeMap::<_, Sizes>::new();
    for row in profile.rows.iter().filter(|row| !row.is_value()) {
        if let Some(field) = row.field() {
            fields.entry(full_name(field)).or_default().add(row.sizes());
        }
    }
    ConfigSizes {
        values: advisor.keys.iter().map(values_of).collect(),
        fields: fields.into_iter().map(|(name, sizes)| named(name, sizes)).collect(),
        ..ConfigSizes::default()
    }
}
