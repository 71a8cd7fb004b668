//! Making type names full, by what each file imports. Names that this leaves as they are will be
//! sought in the whole schema.

use ahash::{AHashMap, AHashSet};
use prost_types::{
    DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto,
};

/// The files that define each type, by its full name with a leading dot.
type Homes = AHashMap<String, Vec<usize>>;

/// `imports` has, for each import of each file, the index of the file if it was found.
pub fn resolve(files: &mut [FileDescriptorProto], imports: &[Vec<Option<usize>>]) {
    let scope_of = |file: &FileDescriptorProto| {
        file.package.as_ref().map(|package| format!(".{package}")).unwrap_or_default()
    };
    let mut homes = Homes::new();
    for (index, file) in files.iter().enumerate() {
        declare(&scope_of(file), (&file.message_type, &file.enum_type), index, &mut homes);
    }
    for index in 0..files.len() {
        let mut visible = AHashSet::from([index]);
        let mut pending: Vec<_> = imports[index].iter().flatten().copied().collect();
        while let Some(import) = pending.pop() {
            if visible.insert(import) {
                pending.extend(
                    files[import]
                        .public_dependency
                        .iter()
                        .filter_map(|&public| imports[import][public as usize]),
                );
            }
        }
        let is_visible = |name: &String| {
            homes.get(name).is_some_and(|files| files.iter().any(|home| visible.contains(home)))
        };
        let file = &mut files[index];
        complete(&scope_of(file), &mut file.message_type, file.extension.iter_mut(), &is_visible);
    }
}

fn declare(
    scope: &str,
    (messages, enums): (&[DescriptorProto], &[EnumDescriptorProto]),
    file: usize,
    homes: &mut Homes,
) {
    for name in messages
        .iter()
        .map(|message| message.name())
        .chain(enums.iter().map(|enumeration| enumeration.name()))
    {
        homes.entry(format!("{scope}.{name}")).or_default().push(file);
    }
    for message in messages {
        declare(
            &format!("{scope}.{}", message.name()),
            (&message.nested_type, &message.enum_type),
            file,
            homes,
        );
    }
}

fn complete<'f>(
    scope: &str,
    messages: &mut [DescriptorProto],
    fields: impl Iterator<Item = &'f mut FieldDescriptorProto>,
    is_visible: &dyn Fn(&String) -> bool,
) {
    let names = fields.flat_map(|field| [&mut field.type_name, &mut field.extendee]).flatten();
    for name in names.filter(|name| !name.starts_with('.')) {
        let scopes = std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once('.')?.0));
        if let Some(full_name) = scopes.map(|scope| format!("{scope}.{name}")).find(is_visible) {
            *name = full_name;
        }
    }
    for message in messages {
        let scope = format!("{scope}.{}", message.name());
        complete(
            &scope,
            &mut message.nested_type,
            message.field.iter_mut().chain(&mut message.extension),
            is_visible,
        );
    }
}
