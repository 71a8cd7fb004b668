//! Loading and merging schemas, and the tables that the walk reads.

pub(crate) mod builtin;
mod definitions;
mod descriptor;
pub(crate) mod excerpt;
mod link;
mod listing;
mod lookup;
mod message_type;
pub(crate) mod proto_source;
mod reflected;
mod syntax;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ahash::AHashSet;
use prost::Message as _;
use prost_types::FileDescriptorSet;

use self::builtin::Builtin;
pub(crate) use self::definitions::{Definitions, EnumId, MessageId};
use self::descriptor::Descriptor;
use self::link::EncodedSet;
pub(crate) use self::link::message_set;
pub(crate) use self::lookup::list;
pub(crate) use self::message_type::{
    Field, Kind, Role, Scalar, WireForm, scalar_name, scalar_wire_type, short_name,
};
use crate::base::compression::{Codec, MAX_INFLATED_BYTES};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::{Remark, remark};
use crate::base::setting::Setting;
use crate::base::text;

/// The message types that inputs are read with: the built-in ones, and any that are added.
///
/// If the added files define the root type they are the whole schema, well-known types aside.
/// If not, they extend the built-in schema, which is how a trace gets its Perfetto extensions.
///
/// [`Schema::try_from`] takes a prost-reflect `DescriptorPool` or `MessageDescriptor`.
/// Tables are built on first use and kept, so reuse one `Schema` for many inputs.
#[derive(Debug, Default)]
pub struct Schema {
    /// The user's descriptor sets, encoded and sound.
    sets: Vec<Vec<u8>>,
    missing_imports: Vec<String>,
    files_read: Vec<PathBuf>,
    /// The full name of the type that the schema was made from, if it was made from one.
    pub(crate) root_type: Option<String>,
    own: OnceLock<Own>,
    /// The built-in schemas of the first rank, of the first two and so on, each with the user's files.
    ranked: [OnceLock<Arc<Definitions>>; 3],
}

/// The user's files, followed by the well-known types.
#[derive(Debug)]
struct Own {
    definitions: Arc<Definitions>,
    /// The types that the user's files define.
    messages: Vec<MessageId>,
}

/// A message type, with the schema that it is read in.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub definitions: Arc<Definitions>,
    pub message: MessageId,
}

impl Root {
    /// The built-in type that has this full name.
    pub fn builtin(full_name: &str) -> Option<Self> {
        let definitions = Builtin::home_of(full_name)?.definitions().clone();
        Some(Self { message: definitions.message_named(full_name)?, definitions })
    }

    pub fn name(&self) -> &Arc<str> {
        &self.definitions[self.message].full_name
    }
}

impl Schema {
    /// The built-in schemas, from Perfetto, OTLP and ONNX to the well-known types. Each is loaded
    /// only when it is needed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an encoded `FileDescriptorSet`, plain or compressed, such as `protoc -o` writes.
    /// It may lack its imports.
    pub fn add_descriptor_set(&mut self, encoded: &[u8]) -> Result<()> {
        self.add(plain_descriptor_set(encoded)?);
        Ok(())
    }

    /// Adds the descriptor set that is stored at `path`.
    pub fn add_descriptor_set_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let encoded =
            std::fs::read(path).map_err(|cause| Error::unreadable(path.display(), cause))?;
        self.add_descriptor_set(&encoded).map_err(|error| error.within(path.display()))?;
        self.files_read.push(path.to_owned());
        Ok(())
    }

    /// Adds `.proto` files and their imports. A folder stands for every such file beneath it.
    ///
    /// Imports are sought in `includes`, in those folders, beside the files, above them and in the
    /// current folder. One that is not found only leaves its types opaque.
    pub fn add_proto_files(
        &mut self,
        files: impl IntoIterator<Item = impl AsRef<Path>>,
        includes: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<()> {
        fn owned(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
            paths.into_iter().map(|path| path.as_ref().to_owned()).collect()
        }
        self.add_sources(proto_source::read(&owned(files), &owned(includes))?);
        Ok(())
    }

    /// Adds `.proto` files that are in memory, each with its name. An import is sought among them
    /// alone, by the end of its path.
    pub fn add_proto_texts(&mut self, files: &[(String, Vec<u8>)]) -> Result<()> {
        self.add_sources(proto_source::of_texts(files)?);
        Ok(())
    }

    fn add_sources(&mut self, sources: proto_source::Sources) {
        self.missing_imports.extend(sources.missing_imports);
        self.files_read.extend(sources.paths);
        if !sources.files.is_empty() {
            self.add(FileDescriptorSet { file: sources.files }.encode_to_vec());
        }
    }

    pub(crate) fn add(&mut self, set: Vec<u8>) {
        self.sets.push(set);
        self.own.take();
        self.ranked = Default::default();
    }

    pub(crate) fn has_own_files(&self) -> bool {
        !self.sets.is_empty()
    }

    pub(crate) fn missing_imports(&self) -> &[String] {
        &self.missing_imports
    }

    /// The files that were read, imports included, for a caller that must not overwrite them.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }

    /// The types at a path of `indexes` among the messages of a file, as a Confluent header gives
    /// it. Files that others import are not meant.
    pub(crate) fn own_types_at(&self, indexes: &[u64]) -> Vec<Root> {
        use self::descriptor::{NAME, file, message, set};
        let files = || self.own_sets().flat_map(|encoded| Descriptor(encoded).all(set::FILE));
        let imported: AHashSet<_> =
            files().flat_map(|proto| proto.all(file::IMPORT)).map(|import| import.0).collect();
        let type_in = |mut holder: Descriptor| {
            let mut name = holder.text(file::PACKAGE).to_vec();
            let mut list = file::MESSAGE;
            for &index in indexes {
                holder = holder.all(list).nth(index.try_into().ok()?)?;
                list = message::NESTED;
                name = [&name, holder.text(NAME)].join(&b'.');
            }
            self.own()
                .definitions
                .message_named(str::from_utf8(&name).ok()?.trim_start_matches('.'))
        };
        let mut ids: Vec<_> = files()
            .filter(|proto| !imported.contains(proto.text(NAME)))
            .filter_map(type_in)
            .collect();
        ids.sort_by_key(|id| id.index());
        ids.dedup();
        ids.first().map_or(Vec::new(), |_| roots(&self.own().definitions, ids.iter().copied()))
    }

    fn own_sets(&self) -> impl Iterator<Item = &[u8]> {
        self.sets.iter().map(Vec::as_slice)
    }

    fn own_and_well_known(&self) -> impl Iterator<Item = EncodedSet<'_>> {
        self.own_sets()
            .map(EncodedSet::Own)
            .chain([EncodedSet::BuiltIn(&builtin::WELL_KNOWN.listing)])
    }

    fn own(&self) -> &Own {
        self.own.get_or_init(|| {
            let mut definitions = Definitions::default();
            let counts = definitions.link(self.own_and_well_known());
            let definitions = Arc::new(definitions);
            let is_written = |&id: &MessageId| !matches!(definitions.role_of(id), Role::ItemOf(_));
            // Ids follow the order of definition, so the user's types are the first.
            let count = counts[..self.sets.len()].last().copied().unwrap_or(0);
            let messages = definitions.message_ids().take(count).filter(is_written).collect();
            Own { definitions, messages }
        })
    }

    /// Every built-in schema, extended by the user's files.
    fn everything(&self) -> &Arc<Definitions> {
        self.up_to_rank(builtin::RANKS.len() - 1)
    }

    /// The same, without the schemas after the rank `last`. The user's files are of the first rank.
    fn up_to_rank(&self, last: usize) -> &Arc<Definitions> {
        self.ranked[last].get_or_init(|| {
            let mut sets = Vec::new();
            let mut last_sets = Vec::new();
            for (rank, schemas) in builtin::RANKS[..=last].iter().enumerate() {
                sets.extend(schemas.iter().map(|one| EncodedSet::BuiltIn(&one.listing)));
                sets.extend(self.own_sets().filter(|_| rank == 0).map(EncodedSet::Own));
                last_sets.push(sets.len() - 1);
            }
            let mut definitions = Definitions::default();
            let counts = definitions.link(sets);
            definitions.rank_ends = last_sets.into_iter().map(|index| counts[index]).collect();
            Arc::new(definitions)
        })
    }

    /// The built-in type that a user with files of their own calls `name`, if those lack it.
    pub(crate) fn builtin_beside_own(&self, name: &str) -> Option<Root> {
        let own = &self.has_own_files().then(|| self.own())?.definitions;
        own.find(name, own.message_ids()).ok()?.map_or_else(|| self.root(name).ok(), |_| None)
    }

    /// The types of the user's files, map entries aside.
    pub(crate) fn own_types(&self) -> Vec<Root> {
        if !self.has_own_files() {
            return Vec::new();
        }
        let own = self.own();
        roots(&own.definitions, own.messages.iter().copied())
    }

    /// The types that a user would choose among: their own, or else the built-in ones.
    pub(crate) fn listed_types(&self) -> Vec<Root> {
        if self.has_own_files() {
            return self.own_types();
        }
        roots(self.everything(), self.everything().message_ids())
    }

    /// The type that a user calls `name`.
    pub(crate) fn root(&self, name: &str) -> Result<Root> {
        let root = |definitions: &Arc<Definitions>, message| {
            Ok(Root { definitions: definitions.clone(), message })
        };
        let full_name = name.trim_start_matches('.');
        if self.has_own_files() {
            let own = self.own();
            if let Some(message) = own.definitions.find(name, own.messages.iter().copied())? {
                return root(&own.definitions, message);
            }
        } else if let Some(builtin) = Root::builtin(full_name) {
            return Ok(builtin);
        }
        // Most names are found without the last rank, which takes time to link.
        let usual = self.up_to_rank(builtin::RANKS.len() - 2);
        if let Some(message) = usual.find(name, usual.message_ids())? {
            return root(usual, message);
        }
        let all = self.everything();
        match all.find(name, all.message_ids())? {
            Some(message) => root(all, message),
            None if self.has_own_files() && Builtin::home_of(full_name).is_none() => {
                let own = self.own();
                Err(own.definitions.no_such_type(name, own.messages.iter().copied()))
            }
            None => Err(all.no_such_type(name, all.message_ids())),
        }
    }

    /// Definitions that hold the `named` roots and, if there are `extended` ones, any root that
    /// could be found. Those are the built-in roots that may stand beside the user's own.
    pub(crate) fn for_several(
        &self,
        named: &[Root],
        extended: Option<&[&str]>,
    ) -> Arc<Definitions> {
        let is_shared = |first: &&Root| {
            named.iter().all(|root| Arc::ptr_eq(&root.definitions, &first.definitions))
        };
        if let Some(first) = named.first().filter(is_shared).filter(|_| extended.is_none()) {
            return first.definitions.clone();
        } else if !self.has_own_files() {
            return self.everything().clone();
        }
        // The user's files are the whole schema of their own roots, so only what they lack is added.
        let extended = extended.unwrap_or_default().iter().copied();
        let names = named.iter().map(|root| &**root.name()).chain(extended);
        let lacking = names.filter(|name| self.own().definitions.message_named(name).is_none());
        let builtin = lacking.filter_map(Builtin::home_of).flat_map(Builtin::with_imports);
        let mut definitions = Definitions::default();
        definitions.link(self.own_and_well_known().chain(builtin.map(EncodedSet::BuiltIn)));
        Arc::new(definitions)
    }

    /// `root` among all the types that may be named beside it. A built-in root is otherwise
    /// linked with its own format alone, which is quicker.
    pub(crate) fn widened(&self, root: Root) -> Root {
        if self.has_own_files() {
            return root;
        }
        let definitions = self.everything().clone();
        definitions.message_named(root.name()).map_or(root, |message| Root { definitions, message })
    }
}

fn roots(definitions: &Arc<Definitions>, ids: impl Iterator<Item = MessageId>) -> Vec<Root> {
    ids.filter(|&id| definitions.role_of(id) == Role::Plain)
        .map(|message| Root { definitions: definitions.clone(), message })
        .collect()
}

/// A descriptor set without its compression, if it is a sound one.
fn plain_descriptor_set(encoded: &[u8]) -> Result<Vec<u8>> {
    let invalid =
        |cause: Remark| Error::new(ErrorKind::Schema, remark!["not a descriptor set: ", cause]);
    let mut plain = Vec::new();
    match Codec::by_magic(encoded) {
        Some(codec) => codec
            .inflate(encoded, &mut plain, MAX_INFLATED_BYTES)
            .map_err(|cause| invalid(cause.to_string().into()))?,
        None => plain.extend(encoded),
    }
    let has_files = Descriptor(&plain).all(descriptor::set::FILE).next().is_some();
    match descriptor::is_sound_set(&plain) {
        true if has_files => Ok(plain),
        _ if !plain.is_empty() && text::is_readable(&plain) => {
            Err(invalid(remark!["it is text; pass a .proto file with ", Setting::Proto]))
        }
        true => Err(invalid("it holds no files".into())),
        false => Err(invalid("it is cut short, corrupt or another kind of file".into())),
    }
}
