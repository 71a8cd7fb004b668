//! Writes a listing of each set in `descriptors/`, as an expression of Rust. `src/schema/listing.rs`
//! says what that is and why.

use std::ops::Range;
use std::path::Path;
use std::{env, fs, io};

use self::schema::descriptor::{
    Descriptor, DescriptorParts, NAME, file, message, message_options, set,
};
use self::schema::listing::{Entry, EntryKind};
use self::schema::syntax::Syntax;

#[allow(dead_code, reason = "the library uses the rest")]
#[path = "src/base"]
mod base {
    pub mod wire;
}

#[allow(dead_code, reason = "the library uses the rest")]
#[path = "src/schema"]
mod schema {
    pub mod descriptor;
    pub mod listing;
    pub mod syntax;
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=descriptors");
    let out_folder = env::var_os("OUT_DIR").expect("Cargo sets this");
    for found in fs::read_dir("descriptors")? {
        let name = found?.file_name();
        let Some(stem) = name.to_str().and_then(|name| name.strip_suffix(".binpb")) else {
            continue;
        };
        let encoded = fs::read(Path::new("descriptors").join(&name))?;
        let Lister { names, entries, .. } = Lister::of_set(&encoded);
        let listing = format!(
            r#"Listing {{
                encoded: include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/descriptors/", {name:?})),
                names: {names:?},
                entries: &{entries:?},
            }}"#
        );
        fs::write(Path::new(&out_folder).join(format!("{stem}.rs")), listing)?;
    }
    Ok(())
}

struct Lister<'a> {
    encoded: &'a [u8],
    names: String,
    entries: Vec<Entry>,
}

/// What the types of one file share.
struct SourceFile {
    name: Range<u32>,
    syntax: Syntax,
}

impl<'a> Lister<'a> {
    fn of_set(encoded: &'a [u8]) -> Self {
        let mut lister = Self { encoded, names: String::new(), entries: Vec::new() };
        for declared in Descriptor(encoded).all(set::FILE) {
            let name = lister.add_name(&text(declared, NAME));
            let source = SourceFile { name, syntax: Syntax::of_file(declared) };
            let package = text(declared, file::PACKAGE);
            lister.add_types(
                &source,
                &package,
                declared.all(file::ENUM),
                declared.all(file::MESSAGE),
            );
        }
        lister
    }

    /// Adds the types of a file or a message, whose full name is `scope`, and all within them.
    fn add_types(
        &mut self,
        source: &SourceFile,
        scope: &str,
        enums: impl Iterator<Item = Descriptor<'a>>,
        messages: impl Iterator<Item = Descriptor<'a>>,
    ) {
        for declared in enums {
            self.add_type(source, scope, declared, EntryKind::Enum);
        }
        for declared in messages {
            let is_entry = DescriptorParts::of(declared).has_option(message_options::IS_MAP_ENTRY);
            let kind = if is_entry { EntryKind::MapEntry } else { EntryKind::Message };
            let name = self.add_type(source, scope, declared, kind);
            self.add_types(
                source,
                &name,
                declared.all(message::ENUM),
                declared.all(message::NESTED),
            );
        }
    }

    /// Returns the type's full name.
    fn add_type(
        &mut self,
        source: &SourceFile,
        scope: &str,
        declared: Descriptor<'a>,
        kind: EntryKind,
    ) -> String {
        let name = format!("{scope}.{}", text(declared, NAME));
        let start = declared.0.as_ptr().addr() - self.encoded.as_ptr().addr();
        let entry = Entry {
            kind,
            full_name: self.add_name(&name),
            file_name: source.name.clone(),
            descriptor: start as u32..(start + declared.0.len()) as u32,
            syntax: source.syntax,
        };
        self.entries.push(entry);
        name
    }

    fn add_name(&mut self, name: &str) -> Range<u32> {
        let start = self.names.len() as u32;
        self.names.push_str(name);
        start..self.names.len() as u32
    }
}

fn text(declared: Descriptor, number: u32) -> String {
    String::from_utf8_lossy(declared.text(number)).into_owned()
}
