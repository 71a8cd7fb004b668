//! From the text of a `.proto` file, of any syntax or edition, to its names, numbers, types and
//! lines. Options and services are passed over, so that nothing in them can stop a run.

use ahash::AHashSet;
use prost_types::descriptor_proto::{ExtensionRange, ReservedRange};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::source_code_info::Location;
use prost_types::{
    DescriptorProto, EnumDescriptorProto, EnumValueDescriptorProto, FieldDescriptorProto,
    FieldOptions, FileDescriptorProto, MessageOptions, OneofDescriptorProto, SourceCodeInfo,
};

use super::tokens::{Mistake, Parsed, Tokens};
use crate::input::escapes::unescape;
use crate::input::syntax::Syntax;
use crate::schema::descriptor::{MAX_NESTING, file, message};

const MAX_FIELD_NUMBER: i32 = (1 << 29) - 1;

struct Parser<'s> {
    tokens: Tokens<'s>,
    /// The path, in the descriptor, of the message that is being read.
    path: Vec<i32>,
    locations: Vec<Location>,
    /// What a file with an edition says about all its fields.
    stated: EncodingOptions,
}

/// The options that bear on the encoding of a field.
#[derive(Default, Clone)]
struct EncodingOptions {
    has_presence: Option<bool>,
    is_packed: Option<bool>,
    is_delimited: bool,
    json_name: Option<String>,
    /// The default of a field, with its escapes as they are written.
    default: Option<String>,
}

fn without_quotes(token: &str) -> &str {
    if token.starts_with(['"', '\'']) { &token[1..token.len() - 1] } else { token }
}

impl EncodingOptions {
    /// Notes the option that comes next in `tokens`, if it is one of these. It moves past nothing.
    fn note(&mut self, tokens: &Tokens) {
        match [0, 1, 2, 3, 4].map(|ahead| tokens.peek(ahead)) {
            ["features", ".", "field_presence", "=", value] => {
                self.has_presence = Some(value != "IMPLICIT")
            }
            ["features", ".", "repeated_field_encoding", "=", value] => {
                self.is_packed = Some(value == "PACKED")
            }
            ["features", ".", "message_encoding", "=", value] => {
                self.is_delimited = value == "DELIMITED"
            }
            ["packed", "=", value, ..] => self.is_packed = Some(value == "true"),
            ["json_name", "=", value, ..] => {
                self.json_name = Some(value.trim_matches(['"', '\'']).into())
            }
            ["default", "=", ..] => {
                let rest = (2..).map(|ahead| tokens.peek(ahead));
                let value = rest.take_while(|token| !["", ",", "]", ";"].contains(token));
                self.default = Some(value.map(without_quotes).collect());
            }
            _ => {}
        }
    }
}

/// A message that is being read, or the top level of the file.
#[derive(Default)]
struct Scope {
    message: DescriptorProto,
    names: AHashSet<String>,
    /// The line of each of the message's fields.
    lines: Vec<usize>,
}

impl Scope {
    fn add_name(&mut self, name: &str, line: usize) -> Parsed<()> {
        if !self.names.insert(name.into()) {
            return Err(Mistake { line, cause: format!("the name {name} is defined twice") });
        }
        Ok(())
    }

    /// A number that means two things would give a field the wrong name.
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
            return Err(Mistake { line, cause: format!("the field number {number} {fault}") });
        }
        Ok(())
    }
}

pub fn parse(source: &str) -> Parsed<FileDescriptorProto> {
    let mut parser = Parser {
        tokens: Tokens::new(source)?,
        path: Vec::new(),
        locations: Vec::new(),
        stated: EncodingOptions::default(),
    };
    let mut file = FileDescriptorProto::default();
    let mut scope = Scope::default();
    while !parser.tokens.peek(0).is_empty() {
        if !parser.definition(&mut scope)? {
            parser.file_statement(&mut file)?;
        }
    }
    Ok(FileDescriptorProto {
        message_type: scope.message.nested_type,
        enum_type: scope.message.enum_type,
        extension: scope.message.extension,
        source_code_info: Some(SourceCodeInfo { location: parser.locations }),
        ..file
    })
}

impl Parser<'_> {
    fn file_statement(&mut self, file: &mut FileDescriptorProto) -> Parsed<()> {
        let tokens = &mut self.tokens;
        if tokens.accept("syntax") {
            tokens.expect("=")?;
            file.syntax = Some(tokens.string()?);
        } else if tokens.accept("edition") {
            tokens.expect("=")?;
            tokens.string()?;
            file.syntax = Some("editions".into());
            self.stated.has_presence = Some(true);
        } else if tokens.accept("package") {
            let line = tokens.line();
            let package = tokens.dotted_name()?;
            if package.matches('.').count() > MAX_NESTING {
                return Err(Mistake { line, cause: "the package has too many parts".into() });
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

    /// Reads a statement that may stand in a file and in a message alike, if one comes next.
    fn definition(&mut self, scope: &mut Scope) -> Parsed<bool> {
        let tokens = &mut self.tokens;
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

    /// Only the options that bear on the encoding are read.
    fn option(&mut self, scope: &mut Scope) -> Parsed<()> {
        if [0, 1, 2].map(|ahead| self.tokens.peek(ahead))
            == ["message_set_wire_format", "=", "true"]
        {
            scope.message.options.get_or_insert_default().message_set_wire_format = Some(true);
        }
        if self.path.is_empty() {
            self.stated.note(&self.tokens);
        }
        self.tokens.skip_past("=")?;
        self.tokens.skip_past(";")
    }

    /// Reads any options in brackets, and returns them on top of those of the file.
    fn listed_options(&mut self) -> Parsed<EncodingOptions> {
        let mut stated = self.stated.clone();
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
        outer.add_name(name, self.tokens.line())?;
        if self.path.len() > MAX_NESTING {
            return Err(Mistake {
                line: self.tokens.line(),
                cause: "messages are nested too deeply".into(),
            });
        }
        let list = if self.path.is_empty() { file::MESSAGE } else { message::NESTED };
        self.path.extend([list as i32, outer.message.nested_type.len() as i32]);
        let mut scope = Scope::default();
        self.block(|parser| parser.member(&mut scope))?;
        scope.check_numbers()?;
        self.path.truncate(self.path.len() - 2);
        outer
            .message
            .nested_type
            .push(DescriptorProto { name: Some(name.into()), ..scope.message });
        Ok(())
    }

    fn member(&mut self, scope: &mut Scope) -> Parsed<()> {
        if self.tokens.accept("oneof") {
            let name = Some(self.tokens.name()?.into());
            let first = scope.message.field.len();
            self.block(|parser| {
                if parser.tokens.accept("option") {
                    return parser.option(&mut Scope::default());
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
            let ranges = self.ranges()?.map(|(start, end)| ReservedRange { start, end });
            scope.message.reserved_range.extend(ranges);
        } else if self.tokens.accept("extensions") {
            let ranges =
                self.ranges()?.map(|(start, end)| ExtensionRange { start, end, options: None });
            scope.message.extension_range.extend(ranges);
        } else if !self.definition(scope)? {
            self.field(scope, None)?;
        }
        Ok(())
    }

    /// The rest of a statement that lists ranges, whose ends come out exclusive. Names give none.
    fn ranges(&mut self) -> Parsed<impl Iterator<Item = (Option<i32>, Option<i32>)> + use<>> {
        let tokens = &mut self.tokens;
        let mut ranges = Vec::new();
        while tokens.peek(0).starts_with(|first: char| first.is_ascii_digit()) {
            let start = tokens.integer()?;
            let mut last = start;
            if tokens.accept("to") {
                last = if tokens.accept("max") { MAX_FIELD_NUMBER } else { tokens.integer()? };
            }
            ranges.push((Some(start), Some(last.saturating_add(1))));
            tokens.accept(",");
        }
        tokens.skip_past(";")?;
        Ok(ranges.into_iter())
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

    fn field(&mut self, scope: &mut Scope, extendee: Option<&str>) -> Parsed<()> {
        let line = self.tokens.line();
        let tokens = &mut self.tokens;
        let mut is_repeated = tokens.accept("repeated");
        let is_required = !is_repeated && tokens.accept("required");
        let is_optional = is_required || !is_repeated && tokens.accept("optional");
        let mut field = typed(tokens.dotted_name()?);
        let mut entry = None;
        if field.type_name() == "map" && tokens.accept("<") {
            let key = numbered("key", 1, typed(tokens.dotted_name()?));
            tokens.expect(",")?;
            entry = Some(vec![key, numbered("value", 2, typed(tokens.dotted_name()?))]);
            tokens.expect(">")?;
        }
        let name = tokens.name()?;
        tokens.expect("=")?;
        field = numbered(name, tokens.integer()?, field);
        let stated = self.listed_options()?;
        // prost-types has no features, so those of an edition are put as older syntaxes put them.
        field.proto3_optional = if is_optional { Some(true) } else { stated.has_presence };
        field.options = stated
            .is_packed
            .map(|is_packed| FieldOptions { packed: Some(is_packed), ..Default::default() });
        field.json_name = stated.json_name;
        field.default_value = stated.default;
        // A descriptor keeps the escapes in a default of bytes, but not in that of a string.
        if field.r#type == Some(Type::String.into())
            && let Some(written) = &field.default_value
        {
            let plain = unescape(written.as_bytes(), Syntax::Text);
            field.default_value = plain.map(|plain| String::from_utf8_lossy(&plain).into());
        }
        if field.r#type == Some(Type::Group.into()) {
            field.name = Some(name.to_ascii_lowercase());
            field.type_name = Some(name.into());
            self.message(name, scope)?;
        } else {
            self.tokens.expect(";")?;
            if stated.is_delimited && field.r#type.is_none() {
                field.set_type(Type::Group);
            }
        }
        if let Some(entry) = entry {
            field.type_name = Some(entry_name(name));
            is_repeated = true;
            scope.message.nested_type.push(DescriptorProto {
                name: field.type_name.clone(),
                field: entry,
                options: Some(MessageOptions { map_entry: Some(true), ..Default::default() }),
                ..Default::default()
            });
        }
        scope.add_name(field.name(), line)?;
        let single = if is_required { Label::Required } else { Label::Optional };
        field.set_label(if is_repeated { Label::Repeated } else { single });
        field.extendee = extendee.map(str::to_owned);
        let (list, fields) = match extendee {
            Some(_) if self.path.is_empty() => (file::EXTENSION, &mut scope.message.extension),
            Some(_) => (message::EXTENSION, &mut scope.message.extension),
            None => {
                scope.lines.push(line);
                (message::FIELD, &mut scope.message.field)
            }
        };
        let path = [&self.path[..], &[list as i32, fields.len() as i32]].concat();
        self.locations.push(Location {
            path,
            span: vec![line as i32 - 1, 0, 0],
            ..Default::default()
        });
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
                return parser.option(&mut Scope::default());
            } else if parser.tokens.accept("reserved") {
                return parser.tokens.skip_past(";");
            }
            let name = Some(parser.tokens.name()?.into());
            parser.tokens.expect("=")?;
            value.push(EnumValueDescriptorProto {
                name,
                number: Some(parser.tokens.integer()?),
                options: None,
            });
            parser.listed_options()?;
            parser.tokens.expect(";")
        })?;
        scope.message.enum_type.push(EnumDescriptorProto {
            name: Some(name.into()),
            value,
            ..Default::default()
        });
        Ok(())
    }
}

/// A field of the type that is written so: a keyword such as `int32`, or the name of a type.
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
