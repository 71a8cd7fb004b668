//! The messages of `sizes.proto`, which describes each field.

use std::collections::BTreeMap;

use crate::input::files::BaselineRules;

/// The version alone, which is decoded first, since a newer profile may not decode as a whole.
#[derive(prost::Message)]
pub struct SavedVersion {
    #[prost(uint32, tag = "1")]
    pub version: u32,
}

/// The field number of [`SavedProfile::nodes`].
pub const NODES: u32 = 4;

#[derive(prost::Message)]
pub struct SavedProfile {
    #[prost(uint32, tag = "1")]
    pub version: u32,
    #[prost(message, optional, tag = "2")]
    pub options: Option<SavedOptions>,
    #[prost(bytes = "vec", repeated, tag = "3")]
    pub types: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "4")]
    pub nodes: Vec<SavedNode>,
    #[prost(message, repeated, tag = "5")]
    pub files: Vec<SavedFile>,
    #[prost(message, repeated, tag = "6")]
    pub damage: Vec<SavedDamage>,
    #[prost(uint64, tag = "7")]
    pub damage_count: u64,
    #[prost(message, repeated, tag = "8")]
    pub cuts: Vec<SavedCut>,
    #[prost(bytes = "vec", repeated, tag = "9")]
    pub descriptor_sets: Vec<Vec<u8>>,
    #[prost(bool, tag = "10")]
    pub lacks_descriptor_sets: bool,
    #[prost(uint32, repeated, tag = "11")]
    pub full_splits: Vec<u32>,
    #[prost(message, repeated, tag = "12")]
    pub overflow_values: Vec<SavedOverflowValue>,
    #[prost(btree_map = "string, uint64", tag = "13")]
    pub worded_warnings: BTreeMap<String, u64>,
    #[prost(uint64, tag = "14")]
    pub external_bytes: u64,
    #[prost(uint64, tag = "15")]
    pub external_located: u64,
    #[prost(uint64, tag = "16")]
    pub external_measured: u64,
    #[prost(string, repeated, tag = "17")]
    pub notes: Vec<String>,
    #[prost(message, repeated, tag = "18")]
    pub archives: Vec<SavedArchive>,
    #[prost(message, repeated, tag = "19")]
    pub warnings: Vec<SavedWarning>,
    #[prost(message, repeated, tag = "20")]
    pub merged_parts: Vec<SavedMergedPart>,
    #[prost(message, optional, tag = "21")]
    pub baseline_rules: Option<BaselineRules>,
}

#[derive(prost::Message)]
pub struct SavedOptions {
    #[prost(string, repeated, tag = "1")]
    pub by: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub bytes_as: Vec<String>,
    #[prost(uint64, optional, tag = "3")]
    pub depth: Option<u64>,
    #[prost(bool, tag = "4")]
    pub no_expand: bool,
    #[prost(bool, tag = "5")]
    pub external: bool,
    #[prost(string, tag = "6")]
    pub cost: String,
    #[prost(bool, tag = "7")]
    pub cost_of_files: bool,
    #[prost(bool, tag = "8")]
    pub cost_of_messages: bool,
    #[prost(string, repeated, tag = "9")]
    pub nesting: Vec<String>,
}

/// How saved profiles spell `FTRACE_PACKET`, the value `(ftrace)` of a packet whose ftrace
/// events have values of their own.
pub const SAVED_FTRACE_PACKET: &str = "(split further in)";

#[derive(prost::Message)]
pub struct SavedNode {
    #[prost(uint32, tag = "1")]
    pub parent: u32,
    #[prost(oneof = "SavedStep", tags = "2, 3, 4, 5, 6")]
    pub step: Option<SavedStep>,
    #[prost(bool, tag = "7")]
    pub has_parsed: bool,
    #[prost(bool, tag = "8")]
    pub is_binary: bool,
    #[prost(bool, tag = "9")]
    pub is_refuted: bool,
    #[prost(uint64, tag = "10")]
    pub header_bytes: u64,
    #[prost(uint64, repeated, tag = "11")]
    pub payloads: Vec<u64>,
    #[prost(uint64, repeated, tag = "12")]
    pub child_headers: Vec<u64>,
    #[prost(uint64, tag = "13")]
    pub cost: u64,
}

#[derive(prost::Oneof)]
pub enum SavedStep {
    #[prost(uint32, tag = "2")]
    Tag(u32),
    #[prost(string, tag = "3")]
    Value(String),
    #[prost(string, tag = "4")]
    PayloadType(String),
    #[prost(uint32, tag = "5")]
    Extra(u32),
    #[prost(message, tag = "6")]
    Part(SavedPart),
}

#[derive(prost::Message)]
pub struct SavedPart {
    #[prost(string, optional, tag = "1")]
    pub type_name: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub file: Option<String>,
    #[prost(bool, tag = "3")]
    pub is_split: bool,
}

#[derive(prost::Message)]
pub struct SavedFile {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub path: String,
    #[prost(string, optional, tag = "3")]
    pub root: Option<String>,
    #[prost(uint64, tag = "4")]
    pub messages: u64,
    #[prost(uint64, tag = "5")]
    pub input_bytes: u64,
    #[prost(uint64, tag = "6")]
    pub total_bytes: u64,
    #[prost(string, optional, tag = "7")]
    pub inner_name: Option<String>,
    #[prost(string, repeated, tag = "8")]
    pub links: Vec<String>,
    #[prost(string, optional, tag = "9")]
    pub archive: Option<String>,
    #[prost(bool, tag = "10")]
    pub is_lfs_pointer: bool,
    #[prost(message, repeated, tag = "11")]
    pub data_files: Vec<SavedDataFile>,
    #[prost(message, optional, tag = "12")]
    pub recording: Option<SavedRecording>,
    #[prost(uint32, tag = "13")]
    pub closed: u32,
    #[prost(btree_map = "string, uint64", tag = "14")]
    pub unknown_names: BTreeMap<String, u64>,
    #[prost(uint64, tag = "15")]
    pub damaged_text_bytes: u64,
}

#[derive(prost::Message)]
pub struct SavedRecording {
    #[prost(uint64, optional, tag = "1")]
    pub nanos: Option<u64>,
    #[prost(uint64, optional, tag = "2")]
    pub span_nanos: Option<u64>,
    #[prost(message, repeated, tag = "3")]
    pub buffers: Vec<crate::input::recording::BufferUse>,
    #[prost(uint64, tag = "4")]
    pub lost_events: u64,
    #[prost(bool, tag = "5")]
    pub has_unknown_time: bool,
}

#[derive(prost::Message)]
pub struct SavedDamage {
    #[prost(uint32, tag = "1")]
    pub file: u32,
    #[prost(uint64, tag = "2")]
    pub offset: u64,
    #[prost(uint32, tag = "3")]
    pub node: u32,
    #[prost(string, tag = "4")]
    pub reason: String,
    #[prost(uint64, optional, tag = "5")]
    pub line: Option<u64>,
}

#[derive(prost::Message)]
pub struct SavedCut {
    #[prost(message, optional, tag = "1")]
    pub tail: Option<SavedDamage>,
    #[prost(uint64, tag = "2")]
    pub tail_bytes: u64,
    #[prost(message, repeated, tag = "3")]
    pub messages: Vec<SavedOpenMessage>,
    #[prost(string, optional, tag = "4")]
    pub decoding_fault: Option<String>,
}

#[derive(prost::Message)]
pub struct SavedOpenMessage {
    #[prost(uint32, optional, tag = "1")]
    pub node: Option<u32>,
    #[prost(uint32, tag = "2")]
    pub tag: u32,
    #[prost(uint64, tag = "3")]
    pub offset: u64,
    #[prost(uint64, tag = "4")]
    pub header_bytes: u64,
    #[prost(uint64, tag = "5")]
    pub declared_bytes: u64,
    #[prost(uint64, tag = "6")]
    pub payload_bytes: u64,
    #[prost(uint64, tag = "7")]
    pub child_header_bytes: u64,
}

#[derive(prost::Message)]
pub struct SavedOverflowValue {
    #[prost(uint32, tag = "1")]
    pub split: u32,
    #[prost(string, tag = "2")]
    pub text: String,
    #[prost(uint64, tag = "3")]
    pub bytes: u64,
    #[prost(uint64, repeated, tag = "4")]
    pub payloads: Vec<u64>,
}

#[derive(prost::Message)]
pub struct SavedDataFile {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint64, tag = "2")]
    pub input_bytes: u64,
    #[prost(bool, tag = "3")]
    pub is_missing: bool,
    #[prost(bool, tag = "4")]
    pub is_shared: bool,
}

#[derive(prost::Message)]
pub struct SavedArchive {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint64, tag = "2")]
    pub input_bytes: u64,
    #[prost(string, optional, tag = "3")]
    pub repeated_name: Option<String>,
    #[prost(string, tag = "4")]
    pub path: String,
}

#[derive(prost::Message)]
pub struct SavedWarning {
    #[prost(message, repeated, tag = "1")]
    pub phrases: Vec<SavedPhrase>,
    #[prost(uint64, tag = "2")]
    pub times: u64,
}

#[derive(prost::Message)]
pub struct SavedPhrase {
    #[prost(string, optional, tag = "1")]
    pub text: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub setting: Option<String>,
}

#[derive(prost::Message)]
pub struct SavedMergedPart {
    #[prost(fixed64, tag = "1")]
    pub content_hash: u64,
    #[prost(fixed64, tag = "2")]
    pub name_hash: u64,
}
