//! Finding the type of a text, by reading its first messages as each candidate.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::encode::Encoder;
use super::texts::{Progress, TextType, Texts, type_named_by};
use super::vocabulary::Vocabulary;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::remark::remark;
use crate::base::setting::Setting;
use crate::base::{text, wire};
use crate::count::dialect::{self, Dialect, Evidence, PartialPayload};
use crate::input::foreign::ForeignFormat;
use crate::input::syntax::{Syntax, TYPE_KEY};
use crate::schema::{self, Field, Root};

/// The type is chosen by the messages that begin within this many bytes.
const SAMPLE_BYTES: usize = 64 << 10;

/// Whether `root` has a field that JSON or text may call `name`, or has reserved that name.
pub fn knows(root: &Root, name: &str) -> bool {
    let message = &root.definitions[root.message];
    let is_called_so = |field: &Arc<Field>| {
        field.json_name.as_deref() == Some(name) || letters(&field.name).eq(letters(name))
    };
    message.fields.iter().any(is_called_so)
        || message.reserved_names.iter().any(|reserved| **reserved == *name)
}

/// What `name` has in common with its other spellings, such as `trace_id` with `traceId`.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
}

/// The type of a text. The definitions of `root` also have any other type that its messages name.
pub struct Choice {
    pub root: Root,
    pub text_type: TextType,
}

impl Choice {
    /// `names` are the field names at the top level of the text. Messages may name other types only
    /// if `root` knows one of `names`. Otherwise all are read as `root`, so a wrong type is
    /// refused.
    fn new(mut root: Root, names: &BTreeSet<String>) -> Self {
        // The schema of the dialect's last JSON type defines all the others. A built-in root is
        // looked up again in that schema, so that types can be mixed.
        let last_type = Dialect::of_root(root.name()).and_then(|dialect| dialect.json_types.last());
        let may_be_mixed = last_type.is_some() && names.iter().any(|name| knows(&root, name));
        if root.definitions.is_built_in(root.message)
            && let Some(Root { definitions, .. }) =
                last_type.and_then(|(_, name)| Root::builtin(name))
            && let Some(message) = definitions.message_named(root.name())
        {
            root = Root { definitions, message };
        }
        Self { text_type: TextType { message: root.message, may_be_mixed }, root }
    }
}

/// Returns the only candidate if the type `is_given`. Otherwise the first messages are read as each
/// of the candidates that know the most top-level names, and the one that skips the fewest bytes
/// wins.
pub fn choose(texts: &mut Texts, mut candidates: Vec<Root>, is_given: bool) -> Result<Choice> {
    let syntax = texts.syntax;
    let head = texts.source.peek(SAMPLE_BYTES).to_vec();
    let names = BTreeSet::from_iter(syntax.top_fields(&head).into_iter().map(|field| field.name));
    if is_given && let Some(root) = candidates.pop() {
        return Ok(Choice::new(root, &names));
    }
    let stated = stated_type(&head, syntax);
    let is_stated = |root: &Root| Some(&**root.name()) == stated.as_deref();
    if let Some(root) = candidates.iter().find(|root| is_stated(root)) {
        candidates = vec![root.clone()];
    }
    let known = |root: &Root| names.iter().filter(|name| knows(root, name)).count();
    let most = candidates.iter().map(known).max().unwrap_or(0);
    if most == 0 && !names.is_empty() {
        return Err(no_type(&head, syntax, ErrorKind::Input));
    }
    candidates.retain(|root| known(root) == most);
    let mut fitting = Vec::new();
    for root in candidates {
        let choice = Choice::new(root, &names);
        let skipped = skipped_bytes(texts, &choice, is_stated(&choice.root));
        texts.progress = Progress::default();
        if let Some(bytes) = skipped.map_err(|error| with_other_format(error, &head))? {
            fitting.push((bytes, choice));
        }
    }
    let least = fitting.iter().map(|&(bytes, _)| bytes).min();
    fitting.retain(|&(bytes, _)| Some(bytes) == least);
    if fitting.len() > 1 {
        let names = schema::list(fitting.iter().map(|(_, choice)| &**choice.root.name()));
        return Err(Error::usage(remark![
            format!("these types know its names equally well: {names}; choose one with "),
            Setting::RootType
        ]));
    }
    let (_, choice) = fitting.pop().ok_or_else(|| no_type(&head, syntax, ErrorKind::Syntax))?;
    Ok(choice)
}

/// The full name of the type that the first key of JSON gives, if it gives one.
fn stated_type(head: &[u8], syntax: Syntax) -> Option<String> {
    let first_key = syntax.first_name(head)?;
    if first_key != TYPE_KEY {
        return type_named_by(first_key.as_bytes()).map(Into::into);
    }
    // The text begins as `{"@type": "host/name"`, so the URL follows the third quote.
    let head = text::decode(head);
    Some(head.split('"').nth(3)?.rsplit('/').next()?.into())
}

/// How many bytes of the first messages are skipped when read as this type, or `None` if the type
/// does not fit. Up to half may be skipped if the dialect finds evidence of the type, or if the
/// text names the type itself (`is_stated`).
fn skipped_bytes(texts: &mut Texts, choice: &Choice, is_stated: bool) -> Result<Option<u64>> {
    let root = &choice.root;
    let vocabulary = Vocabulary::new(root.definitions.clone(), texts.syntax);
    let mut encoder = Encoder::new(&vocabulary);
    let built_in = dialect::roots().find(|known| known.name == &**root.name());
    let mut has_evidence = is_stated;
    let mut has_nested_message = false;
    while texts.progress.held_bytes < SAMPLE_BYTES && texts.move_to_next() {
        let id = texts.read(choice.text_type, &mut encoder)?;
        if let Some(known) = built_in
            && id == root.message
        {
            has_evidence |= (known.evidence)(PartialPayload(&encoder.out)) > Evidence::None;
            has_nested_message |= wire::fields(&encoder.out).any(|field| {
                let declared = root.definitions.field_for(Some(id), field.tag);
                declared.is_some_and(|declared| declared.message().is_some())
            });
        }
    }
    let Progress { omissions, content_bytes, truncated_bytes, .. } = &texts.progress;
    // A truncated end says nothing against the type, so it is not counted.
    let skipped = omissions.unknown_names.bytes() + omissions.damaged_bytes - truncated_bytes;
    // Built-in types know many names by chance, such as `name` and `version`. So without evidence,
    // a built-in type must find a nested message and skip nothing. A user's type may skip a third.
    let fits = if has_evidence {
        2 * skipped <= *content_bytes
    } else if built_in.is_some() {
        has_nested_message && skipped == 0
    } else {
        3 * skipped <= *content_bytes
    };
    Ok(if fits { Some(skipped) } else { None })
}

/// Adds a hint to a syntax `error` if `head`, the start of the text, looks like another format.
pub fn with_other_format(error: Error, head: &[u8]) -> Error {
    match ForeignFormat::of_lookalike(head) {
        Some(foreign) if error.kind() == ErrorKind::Syntax => {
            foreign.mistaken_for_text(&error.to_string())
        }
        _ => error,
    }
}

fn no_type(head: &[u8], syntax: Syntax, kind: ErrorKind) -> Error {
    if let Some(foreign) = ForeignFormat::of_lookalike(head) {
        return foreign.mistaken_for_text("no known type fits");
    }
    let lack = match syntax.top_fields(head).first() {
        Some(field) => format!("no known type fits fields such as {}", text::quote(&field.name)),
        None => "no known type fits".into(),
    };
    let message = remark![
        format!(
            "it is {syntax}, which only a schema can turn into binary protobuf, and {lack}; give yours with "
        ),
        Setting::Proto,
        " or ",
        Setting::DescriptorSet,
        ", and ",
        Setting::RootType,
    ];
    Error::new(kind, message)
}
