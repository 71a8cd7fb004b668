//! From the text of a `.proto` file, of any syntax or edition, to its names, numbers, types and
//! lines. Services, and options that do not bear on the encoding, are passed over, so that nothing
//! in them can stop a run.

use ahash::AHashSet;
use prost_types::descriptor_proto::{ExtensionRange, ReservedRange};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::source_code_info::Location;
use prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumValueDescriptorProto, FieldDescriptorProto,
    FieldOptions, FileDescriptorProto, MessageOptions, OneofDescriptorProto, SourceCodeInfo,
};

use super::tokens::{Parsed, SyntaxError, Tokens};
use crate::input::escapes::unescape;
use crate::input::syntax::Syntax;
use crate::schema::descriptor::{MAX_NESTING, file, message};

const MAX_FIELD_NUMBER: i32 = (1 << 29) - 1;

struct Parser<'s> {
    tokens: Tokens<'s>,
    /// The path, in the descriptor, of the message that is being read: a field number and an index
    /// for each level. It is empty at the top level of the file.
    path: Vec<i32>,
    /// The line of each field so far.
    locations: Vec<Location>,
    /// The file's own options, such as an edition's features. They are the defaults for its fields.
    file_options: EncodingOptions,
}

/// The options that give a field's encoding, its name in JSON and its default.
#[derive(Default, Clone)]
struct EncodingOptions {
    has_presence: Option<bool>,
    is_required: bool,
    is_packed: Option<bool>,
    is_delimited: bool,
    json_name: Option<String>,
    /// The default of a field, with its escapes as they are written.
    default: Option<String>,
}

fn without_quotes(token: &str) -> &str {
    if token.starts_with(['"', '\'']) { &token[1..token.len() - 1] } else { token }
}

/// The value in `name = value`, which comes next in `tokens` and so begins two tokens ahead.
/// Adjacent strings are joined, and escapes stay as they are written.
fn value_of_next_option(tokens: &Tokens) -> String {
    let after_name = (2..).map(|ahead| tokens.peek(ahead));
    let value = after_name.take_while(|token| !["", ",", "]", ";"].contains(token));
    value.map(without_quotes).collect()
}

fn without_escapes(written: &str) -> Option<String> {
    let plain = unescape(written.as_bytes(), Syntax::Text)?;
    Some(String::from_utf8_lossy(&plain).into())
}

impl EncodingOptions {
    /// Records the option that comes next in `tokens`, if it is one of these. It consumes no token.
    fn note(&mut self, tokens: &Tokens) {
        match [0, 1, 2, 3, 4].map(|ahead| tokens.peek(ahead)) {
            ["features", ".", name, "=", value] => self.note_feature(name, value),
            ["features", "=", "{", ..] => self.note_features_in_braces(tokens),
            ["packed", "=", value, ..] => self.is_packed = Some(value == "true"),
            ["json_name", "=", ..] => {
                self.json_name = without_escapes(&value_of_next_option(tokens))
            }
            ["default", "=", ..] => self.default = Some(value_of_next_option(tokens)),
            _ => {}
        }
    }

    fn note_feature(&mut self, name: &str, value: &str) {
        match name {
            "field_presence" => {
                self.has_presence = Some(value != "IMPLICIT");
                self.is_required = value == "LEGACY_REQUIRED";
            }
            "repeated_field_encoding" => self.is_packed = Some(value == "PACKED"),
            "message_encoding" => self.is_delimited = value == "DELIMITED",
            _ => {}
        }
    }

    /// Records the features in `features = { name: VALUE }`, which comes next in `tokens`. Nested
    /// braces hold the features of one programming language, and are ignored.
    fn note_features_in_braces(&mut self, tokens: &Tokens) {
        let mut depth = 0;
        for ahead in 2.. {
            match tokens.peek(ahead) {
                "{" => depth += 1,
                "}" if depth > 1 => depth -= 1,
                "}" | "" => return,
                ":" if depth == 1 => {
                    self.note_feature(tokens.peek(ahead - 1), tokens.peek(ahead + 1))
                }
                _ => {}
            }
        }
    }

    /// Writes these options into the descriptor of a `field`. prost-types has no features, so those
    /// of an edition are written as the older `proto3_optional`, `required` and `packed`.
    fn apply_to(&self, field: &mut FieldDescriptorProto) {
        field.proto3_optional = self.has_presence;
        if self.is_required {
            field.label = Some(Label::Required.into());
        }
        if self.is_packed.is_some() {
            field.options = Some(FieldOptions { packed: self.is_packed, ..Default::default() });
        }
        field.json_name.clone_from(&self.json_name);
        field.default_value.clone_from(&self.default);
        // A descriptor keeps the escapes in a default of bytes, but not in that of a string.
        if field.r#type == Some(Type::String.into())
            && let Some(written) = &self.default
        {
            field.default_value = without_escapes(written);
        }
    }
}

/// A message that is being read, or the top level of the file.
#[derive(Default)]
struct Scope {
    message: DescriptorProto,
    /// The names of its fields, messages and enums so far.
    names: AHashSet<String>,
    /// The line of each of the message's fields.
    lines: Vec<usize>,
}

impl Scope {
    fn add_name(&mut self, name: &str, line: usize) -> Parsed<()> {
        if !self.names.insert(name.into()) {
            return Err(SyntaxError { line, cause: format!("the name {name} is defined twice") });
        }
        Ok(())
    }

    /// Refuses field numbers that are out of range, reserved or used twice. A number that means two
    /// things would give a field the wrong name.
    fn check_numbers(&self) -> Parsed<()> {
        let mut numbers = AHashSet::new();
        let reserved = &self.message.reserved_range;
        for (field, &line) in self.message.field.iter().zip(&self.lines) {
            let number = field.number();
            let is_reserved =
                reserved.iter().any(|range| (range.start()..range.end()).contains(&number));
            let fault = if !(1..=MAX_FIELD_NUMBER).contains(&number) {
                "is out of range"
            } else if is_reserved {
                "is reserved"
            } else if !numbers.insert(number) {
                "is already used"
            } else {
                continue;
            };
            return Err(SyntaxError { line, cause: format!("the field number {number} {fault}") });
        }
        Ok(())
    }
}

pub fn parse(source: &str) -> Parsed<FileDescriptorProto> {
    let mut parser = Parser::new(source, EncodingOptions::default())?;
    let file = parser.file()?;
    if file.syntax() != "editions" {
        return Ok(file);
    }
    // A file's features also apply to the fields above them, so it is parsed again with them known.
    Parser::new(source, parser.file_options)?.file()
}

impl<'s> Parser<'s> {
    fn new(source: &'s str, file_options: EncodingOptions) -> Parsed<Self> {
        let tokens = Tokens::new(source)?;
        Ok(Self { tokens, path: Vec::new(), locations: Vec::new(), file_options })
    }

    fn file(&mut self) -> Parsed<FileDescriptorProto> {
        let mut file = FileDescriptorProto::default();
        let mut scope = Scope::default();
        while !self.tokens.peek(0).is_empty() {
            if !self.definition(&mut scope)? {
                self.file_statement(&mut file)?;
            }
        }
        let location = std::mem::take(&mut self.locations);
        Ok(FileDescriptorProto {
            message_type: scope.message.nested_type,
            enum_type: scope.message.enum_type,
            extension: scope.message.extension,
            source_code_info: Some(SourceCodeInfo { location }),
            ..file
        })
    }

    fn file_statement(&mut self, file: &mut FileDescriptorProto) -> Parsed<()> {
        let tokens = &mut self.tokens;
        if tokens.accept("syntax") {
            tokens.expect("=")?;
            file.syntax = Some(tokens.string()?);
        } else if tokens.accept("edition") {
            tokens.expect("=")?;
            tokens.string()?;
            file.syntax = Some("editions".into());
            self.file_options.has_presence.get_or_insert(true);
        } else if tokens.accept("package") {
            let line = tokens.line();
            let package = tokens.dotted_name()?;
            if package.matches('.').count() > MAX_NESTING {
                return Err(SyntaxError { line, cause: "the package has too many parts".into() });
            }
            file.package = Some(package);
        } else if tokens.accept("import") {
            if tokens.accept("public") {
                file.public_dependency.push(file.dependency.len() as i32);
            }
            if matches!(tokens.peek(0), "weak" | "option") {
                tokens.take();
            }
            file.dependency.push(tokens.string()?);
        } else if tokens.accept("service") {
            tokens.name()?;
            tokens.expect("{")?;
            return tokens.skip_past("}");
        } else {
            return Err(tokens.unexpected("a message, an enum or another statement"));
        }
        tokens.expect(";")
    }

    /// Reads a statement that may stand in a file and in a message alike. Returns whether one came
    /// next.
    fn definition(&mut self, scope: &mut Scope) -> Parsed<bool> {
        let tokens = &mut self.tokens;
        // Since edition 2024, a type may say whether other files can import it. With `=` after
        // them, these words are the type and the name of a field.
        if matches!((tokens.peek(0), tokens.peek(1)), ("export" | "local", "message" | "enum"))
            && tokens.peek(2) != "="
        {
            tokens.take();
        }
        if tokens.accept("message") {
            let name = tokens.name()?;
            self.message(name, scope)?;
        } else if tokens.accept("enum") {
            self.enumeration(scope)?;
        } else if tokens.accept("extend") {
            let extendee = tokens.dotted_name()?;
            self.block(|parser| parser.field(scope, Some(&extendee)))?;
        } else if tokens.accept("option") {
            self.option(scope)?;
        } else {
            return Ok(tokens.accept(";"));
        }
        Ok(true)
    }

    /// Reads braces, and each `statement` between them.
    fn block(&mut self, mut statement: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.tokens.expect("{")?;
        while !self.tokens.accept("}") {
            if self.tokens.peek(0).is_empty() {
                return Err(self.tokens.unexpected("'}'"));
            } else if !self.tokens.accept(";") {
                statement(self)?;
            }
        }
        Ok(())
    }

    /// Reads an option of the file or of a message.
    fn option(&mut self, scope: &mut Scope) -> Parsed<()> {
        if [0, 1, 2].map(|ahead| self.tokens.peek(ahead))
            == ["message_set_wire_format", "=", "true"]
        {
            scope.message.options.get_or_insert_default().message_set_wire_format = Some(true);
        }
        if self.path.is_empty() {
            self.file_options.note(&self.tokens);
        }
        self.skip_option()
    }

    fn skip_option(&mut self) -> Parsed<()> {
        self.tokens.skip_past("=")?;
        self.tokens.skip_past(";")
    }

    /// Reads any options in brackets, and returns the file's options as overridden by them.
    fn listed_options(&mut self) -> Parsed<EncodingOptions> {
        let mut stated = self.file_options.clone();
        if !self.tokens.accept("[") {
            return Ok(stated);
        }
        loop {
            stated.note(&self.tokens);
            self.tokens.skip_to(&[",", "]"])?;
            if self.tokens.take() == "]" {
                return Ok(stated);
            }
        }
    }

    fn message(&mut self, name: &str, outer: &mut Scope) -> Parsed<()> {
        let line = self.tokens.line();
        outer.add_name(name, line)?;
        // The path has two entries for each level, so messages nest about `MAX_NESTING / 2` deep.
        if self.path.len() > MAX_NESTING {
            return Err(SyntaxError { line, cause: "messages are nested too deeply".into() });
        }
        let list = if self.path.is_empty() { file::MESSAGE } else { message::NESTED };
        self.path.extend([list as i32, outer.message.nested_type.len() as i32]);
        let mut scope = Scope::default();
        self.block(|parser| parser.member(&mut scope))?;
        scope.check_numbers()?;
        self.path.truncate(self.path.len() - 2);
        scope.message.name = Some(name.into());
        outer.message.nested_type.push(scope.message);
        Ok(())
    }

    /// Reads one statement in the body of a message.
    fn member(&mut self, scope: &mut Scope) -> Parsed<()> {
        if self.tokens.accept("oneof") {
            let name = Some(self.tokens.name()?.into());
            let first = scope.message.field.len();
            self.block(|parser| {
                if parser.tokens.accept("option") {
                    return parser.skip_option();
                }
                parser.field(scope, None)
            })?;
            let index = Some(scope.message.oneof_decl.len() as i32);
            for field in &mut scope.message.field[first..] {
                field.oneof_index = index;
            }
            scope.message.oneof_decl.push(OneofDescriptorProto { name, options: None });
        } else if self.tokens.accept("reserved") {
            scope.message.reserved_name.extend(self.reserved_names()?);
            scope.message.reserved_range.extend(self.ranges()?);
        } else if self.tokens.accept("extensions") {
            for ReservedRange { start, end } in self.ranges()? {
                scope.message.extension_range.push(ExtensionRange { start, end, options: None });
            }
        } else if !self.definition(scope)? {
            self.field(scope, None)?;
        }
        Ok(())
    }

    /// Reads the rest of a statement that may list ranges, such as `2, 9 to 11;`. The returned ends
    /// are exclusive, so `9 to 11` ends at 12.
    fn ranges(&mut self) -> Parsed<Vec<ReservedRange>> {
        let tokens = &mut self.tokens;
        let mut ranges = Vec::new();
        while tokens.peek(0).starts_with(|first: char| first.is_ascii_digit()) {
            let start = tokens.integer()?;
            let mut last = start;
            if tokens.accept("to") {
                last = if tokens.accept("max") { MAX_FIELD_NUMBER } else { tokens.integer()? };
            }
            ranges.push(ReservedRange { start: Some(start), end: Some(last.saturating_add(1)) });
            tokens.accept(",");
        }
        tokens.skip_past(";")?;
        Ok(ranges)
    }

    /// The names that follow `reserved`. Editions write them without quotes.
    fn reserved_names(&mut self) -> Parsed<Vec<String>> {
        let mut names = Vec::new();
        loop {
            match self.tokens.peek(0).chars().next() {
                Some('"' | '\'') => names.push(self.tokens.string()?),
                Some('a'..='z' | 'A'..='Z' | '_') => names.push(self.tokens.name()?.into()),
                _ => return Ok(names),
            }
            self.tokens.accept(",");
        }
    }

    /// Reads a field, a map or a group. With an `extendee`, it is an extension of that message.
    fn field(&mut self, scope: &mut Scope, extendee: Option<&str>) -> Parsed<()> {
        let line = self.tokens.line();
        let label = self.label();
        let mut field = typed(self.tokens.dotted_name()?);
        field.set_label(label.unwrap_or(Label::Optional));
        field.extendee = extendee.map(str::to_owned);
        let is_map = field.type_name() == "map" && self.tokens.accept("<");
        let map_entry = if is_map { Some(self.map_entry()?) } else { None };
        let name = self.tokens.name()?;
        self.tokens.expect("=")?;
        field = numbered(name, self.tokens.integer()?, field);
        let mut options = self.listed_options()?;
        if matches!(label, Some(Label::Optional | Label::Required)) {
            options.has_presence = Some(true);
        }
        options.apply_to(&mut field);
        if field.r#type == Some(Type::Group.into()) {
            field.name = Some(name.to_ascii_lowercase());
            field.type_name = Some(name.into());
            self.message(name, scope)?;
        } else {
            self.tokens.expect(";")?;
            if options.is_delimited && field.r#type.is_none() {
                field.set_type(Type::Group);
            }
        }
        if let Some(mut entry) = map_entry {
            entry.name = Some(entry_name(name));
            field.type_name.clone_from(&entry.name);
            field.set_label(Label::Repeated);
            scope.message.nested_type.push(entry);
        }
        self.add_field(field, line, scope)
    }

    fn label(&mut self) -> Option<Label> {
        let label = match self.tokens.peek(0) {
            "repeated" => Label::Repeated,
            "required" => Label::Required,
            "optional" => Label::Optional,
            _ => return None,
        };
        self.tokens.take();
        Some(label)
    }

    /// Reads the `K, V>` of a map, and returns the type of its entries, which has no name yet.
    fn map_entry(&mut self) -> Parsed<DescriptorProto> {
        let key = numbered("key", 1, typed(self.tokens.dotted_name()?));
        self.tokens.expect(",")?;
        let value = numbered("value", 2, typed(self.tokens.dotted_name()?));
        self.tokens.expect(">")?;
        let options = Some(MessageOptions { map_entry: Some(true), ..Default::default() });
        Ok(DescriptorProto { field: vec![key, value], options, ..Default::default() })
    }

    /// Adds `field` to the fields or the extensions of `scope`, and notes its `line`.
    fn add_field(
        &mut self,
        field: FieldDescriptorProto,
        line: usize,
        scope: &mut Scope,
    ) -> Parsed<()> {
        scope.add_name(field.name(), line)?;
        let (list, fields) = match field.extendee {
            Some(_) if self.path.is_empty() => (file::EXTENSION, &mut scope.message.extension),
            Some(_) => (message::EXTENSION, &mut scope.message.extension),
            None => {
                scope.lines.push(line);
                (message::FIELD, &mut scope.message.field)
            }
        };
        let path = [&self.path[..], &[list as i32, fields.len() as i32]].concat();
        // A span is a line and two columns, all counted from 0.
        let span = vec![line as i32 - 1, 0, 0];
        self.locations.push(Location { path, span, ..Default::default() });
        fields.push(field);
        Ok(())
    }

    fn enumeration(&mut self, scope: &mut Scope) -> Parsed<()> {
        let line = self.tokens.line();
        let name = self.tokens.name()?;
        let mut value = Vec::new();
        scope.add_name(name, line)?;
        self.block(|parser| {
            if parser.tokens.accept("option") {
                return parser.skip_option();
            } else if parser.tokens.accept("reserved") {
                return parser.tokens.skip_past(";");
            }
            let name = Some(parser.tokens.name()?.into());
            parser.tokens.expect("=")?;
            let number = Some(parser.tokens.integer()?);
            value.push(EnumValueDescriptorProto { name, number, options: None });
            parser.listed_options()?;
            parser.tokens.expect(";")
        })?;
        let name = Some(name.into());
        scope.message.enum_type.push(EnumDescriptorProto { name, value, ..Default::default() });
        Ok(())
    }
}

/// A field with only its type set. `type_name` is a keyword such as `int32`, or the name of a type.
fn typed(type_name: String) -> FieldDescriptorProto {
    let mut field = FieldDescriptorProto::default();
    let is_lowercase = !type_name.contains(char::is_uppercase);
    match Type::from_str_name(&format!("TYPE_{}", type_name.to_ascii_uppercase())) {
        Some(keyword) if is_lowercase && !matches!(keyword, Type::Message | Type::Enum) => {
            field.set_type(keyword)
        }
        _ => field.type_name = Some(type_name),
    }
    field
}

fn numbered(name: &str, number: i32, field: FieldDescriptorProto) -> FieldDescriptorProto {
    FieldDescriptorProto { name: Some(name.into()), number: Some(number), ..field }
}

/// The entries of the map `by_name` are of the type `ByNameEntry`.
fn entry_name(field_name: &str) -> String {
    let words = field_name.split('_').filter_map(|word| word.split_at_checked(1));
    words.map(|(first, rest)| first.to_ascii_uppercase() + rest).collect::<String>() + "Entry"
}
