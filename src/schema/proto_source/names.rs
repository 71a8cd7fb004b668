//! Resolving the type names in fields to full names, among the types that each file imports. A name
//! that is not found here stays as written, and the linker seeks it in the whole schema.

use ahash::{AHashMap, AHashSet};
use prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
};

use crate::schema::descriptor::scopes_outwards;

/// The files that define each type, by its full name with a leading dot.
type DefiningFiles = AHashMap<String, Vec<usize>>;

/// `imports[i][j]` is the index in `files` of import `j` of file `i`, or `None` if not found.
pub fn resolve(files: &mut [FileDescriptorProto], imports: &[Vec<Option<usize>>]) {
    let scope_of = |file: &FileDescriptorProto| {
        file.package.as_ref().map(|package| format!(".{package}")).unwrap_or_default()
    };
    let mut defining_files = DefiningFiles::new();
    for (index, file) in files.iter().enumerate() {
        declare(&scope_of(file), &file.message_type, &file.enum_type, index, &mut defining_files);
    }
    for index in 0..files.len() {
        let visible = visible_files(index, files, imports);
        let is_visible = |name: &String| {
            defining_files
                .get(name)
                .is_some_and(|files| files.iter().any(|file| visible.contains(file)))
        };
        let file = &mut files[index];
        complete(&scope_of(file), &mut file.message_type, file.extension.iter_mut(), &is_visible);
    }
}

/// The files whose types file `index` may name: itself, its imports, and their public imports.
fn visible_files(
    index: usize,
    files: &[FileDescriptorProto],
    imports: &[Vec<Option<usize>>],
) -> AHashSet<usize> {
    let mut visible = AHashSet::from([index]);
    let mut pending: Vec<_> = imports[index].iter().flatten().copied().collect();
    while let Some(import) = pending.pop() {
        if visible.insert(import) {
            let public = files[import].public_dependency.iter();
            pending.extend(public.filter_map(|&at| imports[import][at as usize]));
        }
    }
    visible
}

/// Notes that `file` defines these types in `scope`, and all that are nested in them.
fn declare(
    scope: &str,
    messages: &[DescriptorProto],
    enums: &[EnumDescriptorProto],
    file: usize,
    defining_files: &mut DefiningFiles,
) {
    for enumeration in enums {
        let full_name = format!("{scope}.{}", enumeration.name());
        defining_files.entry(full_name).or_default().push(file);
    }
    for message in messages {
        let full_name = format!("{scope}.{}", message.name());
        declare(&full_name, &message.nested_type, &message.enum_type, file, defining_files);
        defining_files.entry(full_name).or_default().push(file);
    }
}

/// Makes the type names in `fields` and `messages` full, where they name a visible type.
fn complete<'f>(
    scope: &str,
    messages: &mut [DescriptorProto],
    fields: impl Iterator<Item = &'f mut FieldDescriptorProto>,
    is_visible: &dyn Fn(&String) -> bool,
) {
    let names = fields.flat_map(|field| [&mut field.type_name, &mut field.extendee]).flatten();
    for name in names.filter(|name| !name.starts_with('.')) {
        let mut candidates = scopes_outwards(scope).map(|scope| format!("{scope}.{name}"));
        if let Some(full_name) = candidates.find(is_visible) {
            *name = full_name;
        }
    }
    for message in messages {
        let scope = format!("{scope}.{}", message.name());
        let fields = message.field.iter_mut().chain(&mut message.extension);
        complete(&scope, &mut message.nested_type, fields, is_visible);
    }
}
