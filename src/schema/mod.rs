//! Loading and merging schemas, and the tables that the walk reads.
//!
//! A `Schema` keeps the user's files as encoded descriptor sets. It links them on first use, in two
//! ways: by themselves (`user_types`), and together with all the built-in schemas (`everything`).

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
pub(crate) use self::definitions::Definitions;
use self::descriptor::{Descriptor, NAME, file, message, set};
use self::link::SetToLink;
pub(crate) use self::link::message_set;
pub(crate) use self::lookup::list;
pub(crate) use self::message_type::{
    Field, Kind, Message, MessageId, Role, Scalar, WireForm, scalar_name, scalar_wire_type,
    short_name,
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
    /// The user's descriptor sets, encoded. Each is well formed (see `descriptor::is_sound_set`).
    sets: Vec<Vec<u8>>,
    missing_imports: Vec<String>,
    files_read: Vec<PathBuf>,
    /// The default root type, if the schema was made from a prost-reflect `MessageDescriptor`.
    pub(crate) root_type: Option<String>,
    user_types: OnceLock<UserTypes>,
    /// Every built-in schema, extended by the user's files.
    everything: OnceLock<Arc<Definitions>>,
}

/// The user's files, followed by the well-known types.
#[derive(Debug)]
struct UserTypes {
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
        let definitions = Builtin::defining(full_name)?.definitions().clone();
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
        self.add_sources(proto_source::parse_in_memory(files)?);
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
        self.user_types.take();
        self.everything.take();
    }

    /// A schema with the same types, for a caller that cannot borrow this one.
    pub(crate) fn copy_of_types(&self) -> Self {
        Self { sets: self.sets.clone(), ..Self::default() }
    }

    pub(crate) fn has_user_files(&self) -> bool {
        !self.sets.is_empty()
    }

    pub(crate) fn missing_imports(&self) -> &[String] {
        &self.missing_imports
    }

    /// The files that were read, imports included, for a caller that must not overwrite them.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }

    /// The user's types that the `indexes` of a Confluent header may mean. `[1, 0]` is the first
    /// message nested in the second message of a file. The header does not say which file, so every
    /// file that no other file imports is tried.
    pub(crate) fn user_roots_at(&self, indexes: &[u64]) -> Vec<Root> {
        let files = || self.own_sets().flat_map(|encoded| Descriptor(encoded).all(set::FILE));
        let imported: AHashSet<_> =
            files().flat_map(|proto| proto.all(file::IMPORT)).map(|import| import.0).collect();
        let mut ids = Vec::new();
        for proto in files() {
            if !imported.contains(proto.text(NAME))
                && let Some(name) = full_name_at(proto, indexes)
                && let Some(id) = self.user_types().definitions.message_named(&name)
            {
                ids.push(id);
            }
        }
        if ids.is_empty() {
            return Vec::new();
        }
        ids.sort();
        ids.dedup();
        roots(&self.user_types().definitions, ids.into_iter())
    }

    fn own_sets(&self) -> impl Iterator<Item = &[u8]> {
        self.sets.iter().map(Vec::as_slice)
    }

    fn user_and_well_known_sets(&self) -> Vec<SetToLink<'_>> {
        let mut sets = Vec::from_iter(self.own_sets().map(SetToLink::User));
        sets.push(builtin::WELL_KNOWN.set());
        sets
    }

    fn user_types(&self) -> &UserTypes {
        self.user_types.get_or_init(|| {
            let mut definitions = Definitions::default();
            let counts = definitions.link(self.user_and_well_known_sets());
            let definitions = Arc::new(definitions);
            // Ids follow the order of definition, so the user's types are the first.
            let count = counts[..self.sets.len()].last().copied().unwrap_or(0);
            let mut messages = Vec::from_iter(definitions.message_ids().take(count));
            // The linker adds the item of a MessageSet, which no file defines.
            messages.retain(|&id| !matches!(definitions.role_of(id), Role::ItemOf(_)));
            UserTypes { definitions, messages }
        })
    }

    /// Every built-in schema, extended by the user's files. The user's types join the first of the
    /// [`builtin::RANKS`], so for a short name they win over the types of later ranks.
    fn everything(&self) -> &Arc<Definitions> {
        self.everything.get_or_init(|| {
            let mut sets = Vec::new();
            let mut last_set_of_each_rank = Vec::new();
            for (rank, schemas) in builtin::RANKS.iter().enumerate() {
                sets.extend(schemas.iter().map(|schema| schema.set()));
                if rank == 0 {
                    sets.extend(self.own_sets().map(SetToLink::User));
                }
                last_set_of_each_rank.push(sets.len() - 1);
            }
            let mut definitions = Definitions::default();
            let counts = definitions.link(sets);
            definitions.rank_ends = last_set_of_each_rank.iter().map(|&set| counts[set]).collect();
            Arc::new(definitions)
        })
    }

    /// The built-in type called `name`, but only if the user has given files and those have no type
    /// of that name.
    pub(crate) fn builtin_unless_user_defined(&self, name: &str) -> Option<Root> {
        if !self.has_user_files() {
            return None;
        }
        let user_types = &self.user_types().definitions;
        match user_types.find(name, user_types.message_ids()) {
            Ok(None) => self.root(name).ok(),
            Ok(Some(_)) | Err(_) => None,
        }
    }

    /// The types of the user's files, map entries aside.
    pub(crate) fn user_roots(&self) -> Vec<Root> {
        if !self.has_user_files() {
            return Vec::new();
        }
        let user_types = self.user_types();
        roots(&user_types.definitions, user_types.messages.iter().copied())
    }

    /// The types that a user would choose among: their own, or else the built-in ones.
    pub(crate) fn listed_types(&self) -> Vec<Root> {
        if self.has_user_files() {
            return self.user_roots();
        }
        roots(self.everything(), self.everything().message_ids())
    }

    /// The type that a user calls `name`, in full or by its ending. The user's files are searched
    /// before the built-in schemas.
    pub(crate) fn root(&self, name: &str) -> Result<Root> {
        let root = |definitions: &Arc<Definitions>, message| {
            Ok(Root { definitions: definitions.clone(), message })
        };
        let full_name = name.trim_start_matches('.');
        if self.has_user_files() {
            let user_types = self.user_types();
            if let Some(message) =
                user_types.definitions.find(name, user_types.messages.iter().copied())?
            {
                return root(&user_types.definitions, message);
            }
        } else if let Some(builtin) = Root::builtin(full_name) {
            return Ok(builtin);
        }
        let all = self.everything();
        match all.find(name, all.message_ids())? {
            Some(message) => root(all, message),
            None if self.has_user_files() && Builtin::defining(full_name).is_none() => {
                let user_types = self.user_types();
                Err(user_types.definitions.no_such_type(name, user_types.messages.iter().copied()))
            }
            None => Err(all.no_such_type(name, all.message_ids())),
        }
    }

    /// One set of definitions that holds all the `named` roots, so that one plan can serve them.
    ///
    /// `extended` is `None` if the run has no other roots. If more may yet be detected, it lists
    /// the full names of the built-in roots that are detected even when the user has given files,
    /// such as Perfetto's `Trace`.
    pub(crate) fn definitions_for_roots(
        &self,
        named: &[Root],
        extended: Option<&[&str]>,
    ) -> Arc<Definitions> {
        if extended.is_none()
            && let Some(first) = named.first()
            && named.iter().all(|root| Arc::ptr_eq(&root.definitions, &first.definitions))
        {
            return first.definitions.clone();
        }
        if !self.has_user_files() {
            return self.everything().clone();
        }
        // The user's files come first. A built-in schema is added only for a root that they lack.
        let extended = extended.unwrap_or_default().iter().copied();
        let mut sets = self.user_and_well_known_sets();
        for name in named.iter().map(|root| &**root.name()).chain(extended) {
            if self.user_types().definitions.message_named(name).is_none()
                && let Some(builtin) = Builtin::defining(name)
            {
                sets.extend(builtin.sets_with_imports());
            }
        }
        let mut definitions = Definitions::default();
        definitions.link(sets);
        Arc::new(definitions)
    }

    /// The same type, in definitions that have all the built-in types, for when a field such as an
    /// `Any` may hold any of them. A built-in root is otherwise linked with its own format alone,
    /// which is quicker. If the user has given files, `root` stays as it is.
    pub(crate) fn with_all_builtins(&self, root: Root) -> Root {
        if self.has_user_files() {
            return root;
        }
        let definitions = self.everything().clone();
        match definitions.message_named(root.name()) {
            Some(message) => Root { definitions, message },
            None => root,
        }
    }
}

/// The types among `ids` that can be a root, which map entries and MessageSet items cannot.
fn roots(definitions: &Arc<Definitions>, ids: impl Iterator<Item = MessageId>) -> Vec<Root> {
    ids.filter(|&id| definitions.role_of(id) == Role::Plain)
        .map(|message| Root { definitions: definitions.clone(), message })
        .collect()
}

/// The full name of the message at a path of `indexes` in the file that `proto` describes.
fn full_name_at(proto: Descriptor, indexes: &[u64]) -> Option<String> {
    let mut name = str::from_utf8(proto.text(file::PACKAGE)).ok()?.to_owned();
    let mut parent = proto;
    let mut list = file::MESSAGE;
    for &index in indexes {
        parent = parent.all(list).nth(index.try_into().ok()?)?;
        list = message::NESTED;
        name.push('.');
        name.push_str(str::from_utf8(parent.text(NAME)).ok()?);
    }
    Some(name.trim_start_matches('.').to_owned())
}

/// Decompresses a descriptor set if need be. Fails if the set is malformed or has no files.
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
    let has_files = Descriptor(&plain).all(set::FILE).next().is_some();
    let is_sound = descriptor::is_sound_set(&plain);
    if is_sound && has_files {
        Ok(plain)
    } else if !plain.is_empty() && text::is_readable(&plain) {
        Err(invalid(remark!["it is text; pass a .proto file with ", Setting::Proto]))
    } else if is_sound {
        Err(invalid("it holds no files".into()))
    } else {
        Err(invalid("it is cut short, corrupt or another kind of file".into()))
    }
}
