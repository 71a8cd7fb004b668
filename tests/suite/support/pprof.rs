//! Reads a pprof by pprof's own schema, and checks its layout.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage, Value};
use protoprofile::Profile;

static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    DescriptorPool::decode(&include_bytes!("../../../descriptors/pprof.binpb")[..]).unwrap()
});

pub struct Pprof(DynamicMessage);

fn list(message: &DynamicMessage, name: &str) -> Vec<Value> {
    message.get_field_by_name(name).unwrap().as_list().unwrap().to_vec()
}

fn integer(value: &Value) -> u64 {
    value.as_u64().or(value.as_i64().map(|signed| signed as u64)).unwrap()
}

fn member(message: &Value, name: &str) -> u64 {
    integer(&message.as_message().unwrap().get_field_by_name(name).unwrap())
}

impl Pprof {
    pub fn decode(bytes: &[u8]) -> Self {
        let mut plain = Vec::new();
        if flate2::read::GzDecoder::new(bytes).read_to_end(&mut plain).is_err() {
            plain = bytes.to_vec();
        }
        let descriptor = POOL.get_message_by_name("perftools.profiles.Profile").unwrap();
        Self(DynamicMessage::decode(descriptor, &plain[..]).unwrap())
    }

    fn strings(&self) -> Vec<String> {
        let strings: Vec<_> = list(&self.0, "string_table")
            .iter()
            .map(|it| it.as_str().unwrap().to_owned())
            .collect();
        assert_eq!((&*strings[0], BTreeSet::from_iter(&strings).len()), ("", strings.len()));
        strings
    }

    pub fn time_nanos(&self) -> u64 {
        integer(&self.0.get_field_by_name("time_nanos").unwrap())
    }

    /// The file and line of a frame.
    pub fn source(&self, frame: &str) -> (String, u64) {
        let strings = self.strings();
        let functions = list(&self.0, "function");
        let function =
            functions.iter().find(|it| strings[member(it, "name") as usize] == frame).unwrap();
        (strings[member(function, "filename") as usize].clone(), member(function, "start_line"))
    }

    /// Frames from the root, joined by `;`, and their count, max, min, median and total.
    pub fn stacks(&self) -> BTreeMap<String, [u64; 5]> {
        let strings = self.strings();
        let text = |message: &Value, name| &*strings[member(message, name) as usize];
        let types: Vec<_> =
            list(&self.0, "sample_type").iter().map(|it| text(it, "type")).collect();
        assert_eq!(types[..5], ["protos", "max_size", "min_size", "median", "total_size"]);
        let names: BTreeMap<_, _> = list(&self.0, "function")
            .iter()
            .map(|it| (member(it, "id"), text(it, "name")))
            .collect();
        let locations = list(&self.0, "location");
        assert!(locations.iter().map(|it| member(it, "id")).eq(names.keys().copied()));
        let mut stacks = BTreeMap::new();
        for sample in list(&self.0, "sample") {
            let sample = sample.as_message().unwrap();
            let frames: Vec<_> =
                list(sample, "location_id").iter().rev().map(|id| names[&integer(id)]).collect();
            let values: Vec<_> = list(sample, "value").iter().map(integer).collect();
            assert!(
                stacks.insert(frames.join(";"), values[..5].try_into().unwrap()).is_none(),
                "{frames:?}"
            );
        }
        stacks
    }
}

pub fn stacks(profile: &Profile) -> BTreeMap<String, [u64; 5]> {
    let mut bytes = Vec::new();
    profile.write_pprof(&mut bytes).unwrap();
    let pprof = Pprof::decode(&bytes);
    let samples = list(&pprof.0, "sample");
    let costs = samples.iter().filter_map(|it| list(it.as_message()?, "value").get(5).map(integer));
    assert_eq!(costs.sum::<u64>(), profile.compressed_bytes().unwrap_or(0));
    pprof.stacks()
}
