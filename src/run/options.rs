//! The options of a run. The flags, Python, the page and a budget file all fill this one type.

use std::num::NonZero;

use serde::{Deserialize, Serialize};

use crate::base::compression::Compression;
use crate::base::name_glob::NameGlob;
use crate::count::cost::{Cost, CostUnit};
use crate::count::detect::Wrappers;
use crate::count::plan::{PathOptions, is_numbered};
use crate::input::{Encoding, Framing};

/// More threads than this only take memory.
const MAX_THREADS: usize = 256;

/// How inputs are read and counted. Start from the default, which is that of the command line, or
/// deserialize it: each value is written as it is after its flag.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The root message type: a full name, or a short one that is unique. By default it is found.
    #[serde(rename = "type")]
    pub root_type: Option<String>,
    /// The root types of some files. The first glob that covers a file decides.
    pub file_types: Vec<(NameGlob, String)>,
    /// Whether to use no schema, so that paths are field numbers. It overrides `root_type`.
    pub raw: bool,
    /// How the messages in each input are delimited.
    pub framing: Framing,
    /// Whether each input is a text dump, JSON or text format.
    pub encoding: Encoding,
    /// How each input is compressed.
    pub compression: Compression,
    /// The bytes fields that hold messages, each as in `Order.receipt=shop.Receipt`.
    #[serde(rename = "as")]
    pub bytes_as: Vec<String>,
    /// Whether to look inside compressed packets, `Any` and unknown fields, and to use a trace's
    /// own descriptors. On by default.
    pub expand: bool,
    /// Whether a model's external data counts. With `None`, it counts wherever that is possible.
    pub external: Option<bool>,
    /// The keys that messages are split by, such as `Item.name` or `file`. With a key of numbers,
    /// such as `3.1`, no root type is sought.
    pub by: Vec<String>,
    /// The most segments that a path has. A message at the last one is a leaf.
    pub depth: Option<usize>,
    /// The codec to compress the input with. Each bit of the result is charged to the path whose
    /// bytes it encodes, and paths are then ranked by that.
    pub cost: Option<Cost>,
    /// What is compressed as one. By default that is each message where messages travel singly: in
    /// gRPC, Confluent and lines, as compressed records, and as OTLP or Prometheus requests.
    /// Otherwise it is each input.
    pub cost_unit: Option<CostUnit>,
    /// The most threads to use; 0 is one for each core. It never changes the result. With 1, no
    /// thread is started.
    pub threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            root_type: None,
            file_types: Vec::new(),
            raw: false,
            framing: Framing::Auto,
            encoding: Encoding::Auto,
            compression: Compression::Auto,
            bytes_as: Vec::new(),
            expand: true,
            external: None,
            by: Vec::new(),
            depth: None,
            cost: None,
            cost_unit: None,
            threads: 0,
        }
    }
}

impl Options {
    /// The root type that has been named, if it is to be used.
    pub(crate) fn named_type(&self) -> Option<&str> {
        if self.raw { None } else { self.root_type.as_deref() }
    }

    /// Whether the user has set neither `root_type` nor `raw`.
    pub(crate) fn has_no_type_option(&self) -> bool {
        self.root_type.is_none() && !self.raw
    }

    /// Whether the type of an input is to be found from its bytes.
    pub(crate) fn detects_types(&self) -> bool {
        self.has_no_type_option() && !self.by.iter().any(|key| is_numbered(key))
    }

    pub(crate) fn wrappers(&self) -> Wrappers {
        Wrappers { compression: self.compression, encoding: self.encoding, framing: self.framing }
    }

    /// The options that decide which paths a profile has.
    pub(crate) fn paths(&self) -> PathOptions {
        PathOptions {
            by: self.by.clone(),
            bytes_as: self.bytes_as.clone(),
            depth: self.depth,
            expand: self.expand,
            external: self.external.unwrap_or(true),
        }
    }

    pub(crate) fn thread_count(&self) -> usize {
        let cores = || std::thread::available_parallelism().ok();
        NonZero::new(self.threads).or_else(cores).map_or(1, NonZero::get).min(MAX_THREADS)
    }
}
