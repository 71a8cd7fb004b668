//! Reading `.proto` files and their imports, without protoc.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use ahash::AHashSet;
use prost_reflect::DescriptorPool;
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FileDescriptorProto};

use crate::error::{Error, ErrorKind, Result};
use crate::text;

#[derive(Default)]
pub struct Sources {
    pub files: Vec<FileDescriptorProto>,
    pub missing_imports: Vec<String>,
}

/// Reads `roots` and all that they import.
pub fn read(roots: &[PathBuf], includes: &[PathBuf]) -> Result<Sources> {
    if let Some(folder) = includes.iter().find(|folder| !folder.is_dir()) {
        return Err(Error::unreadable(folder.display(), "it is not a folder (given with -I)"));
    }
    let folder_of = |file: &Path| file.parent().unwrap_or(file).to_owned();
    // As with protoc, a file may be named relative to an include folder.
    let locate = |root: &PathBuf| {
        let included = includes.iter().map(|folder| folder.join(root)).find(|file| file.is_file());
        included.filter(|_| !root.exists()).unwrap_or_else(|| root.clone())
    };
    let mut pending: VecDeque<_> = roots.iter().map(locate).collect();
    let folders: Vec<_> =
        includes.iter().cloned().chain(pending.iter().map(|file| folder_of(file))).collect();

    let (mut sources, mut seen) = (Sources::default(), AHashSet::new());
    while let Some(path) = pending.pop_front() {
        if !seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            continue;
        }
        let bytes =
            std::fs::read(&path).map_err(|cause| Error::unreadable(path.display(), cause))?;
        let file = parse(&path.to_string_lossy(), &bytes)?;
        let beside = folder_of(&path);
        for import in &file.dependency {
            let mut places = folders.iter().chain([&beside]).map(|folder| folder.join(import));
            match places.find(|place| place.is_file()) {
                Some(found) => pending.push_back(found),
                None if import.starts_with("google/protobuf/") => {}
                None if sources.missing_imports.contains(import) => {}
                None => sources.missing_imports.push(import.clone()),
            }
        }
        sources.files.push(file);
    }
    let defines_nothing =
        |file: &FileDescriptorProto| file.message_type.is_empty() && file.extension.is_empty();
    match roots.first() {
        Some(first) if sources.files.iter().all(defines_nothing) => {
            Err(Error::new(ErrorKind::Schema, format!("{} defines no message", first.display())))
        }
        _ => Ok(sources),
    }
}

/// One file, with its type names still unresolved.
pub fn parse(name: &str, bytes: &[u8]) -> Result<FileDescriptorProto> {
    // A lone CR would not end a comment, and the rest of the file would be lost in it.
    let source = text::decode(bytes).replace("\r\n", "\n").replace('\r', "\n");
    let failure = |line: usize, cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::Schema, format!("{name}:{line}: {cause}"))
    };
    let mut file = protox_parse::parse(name, &source).map_err(|error| {
        let is_edition = |line: &str| {
            let rest = line.trim_start().strip_prefix("edition");
            rest.is_some_and(|rest| rest.trim_start().starts_with('='))
        };
        if let Some(index) = source.lines().position(is_edition) {
            let way_out = format!(
                "editions cannot be read from source; run `protoc --include_imports -o schema.binpb \
                 {name}` or `buf build -o schema.binpb`, then pass --descriptor-set schema.binpb"
            );
            return failure(index + 1, &way_out);
        }
        if source.contains('\0') || bytes.starts_with(b"\n") && !text::is_readable(bytes) {
            return failure(1, &"this is not text; pass a descriptor set with --descriptor-set");
        }
        let offset = error.span().map_or(source.trim_end().len(), |span| span.start);
        failure(text::line_of(&source, offset), &error)
    })?;
    DescriptorPool::new()
        .add_file_descriptor_proto(fields_alone(&file))
        .map_err(|error| failure(error.line().map_or(1, |line| line + 1), &error))?;
    file.message_type.iter_mut().for_each(interpret_options);
    Ok(file)
}

/// The parser leaves options as text, and one of them changes the wire format.
fn interpret_options(message: &mut DescriptorProto) {
    message.nested_type.iter_mut().for_each(interpret_options);
    let Some(options) = &mut message.options else { return };
    options.message_set_wire_format = Some(options.uninterpreted_option.iter().any(|option| {
        option.identifier_value() == "true"
            && option.name.iter().any(|part| part.name_part == "message_set_wire_format")
    }));
}

/// `file` without anything that refers to another file or needs options, so that a pool can
/// check its names and numbers whether or not its imports are at hand.
fn fields_alone(file: &FileDescriptorProto) -> FileDescriptorProto {
    fn strip(message: &DescriptorProto) -> DescriptorProto {
        let field = message.field.iter().map(|field| prost_types::FieldDescriptorProto {
            name: field.name.clone(),
            json_name: field.name.clone(),
            number: field.number,
            r#type: Some(Type::Bytes.into()),
            ..Default::default()
        });
        DescriptorProto {
            name: message.name.clone(),
            field: field.collect(),
            nested_type: message.nested_type.iter().map(strip).collect(),
            reserved_range: message.reserved_range.clone(),
            ..Default::default()
        }
    }
    FileDescriptorProto {
        name: file.name.clone(),
        message_type: file.message_type.iter().map(strip).collect(),
        source_code_info: file.source_code_info.clone(),
        ..Default::default()
    }
}
