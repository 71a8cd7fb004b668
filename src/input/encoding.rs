//! The encodings that a user can name for an input.

/// How the bytes of an input are written down.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// The encoding is found from the start of each input.
    #[default]
    Auto,
    /// Raw bytes, with no text encoding.
    Binary,
    /// Base64: standard or URL-safe, padded or not, concatenated, quoted or in a `data:` URL.
    Base64,
    /// Hexadecimal digits: bare, separated, as escapes in a string, or from `xxd` or `hexdump -C`.
    Hex,
    /// Protobuf's JSON, or that of OTLP: one message, several in a row, or an array of them.
    Json,
    /// Protobuf's text format.
    Text,
}

impl Encoding {
    /// Every encoding, with the name that users give it by.
    pub const NAMES: [(&str, Self); 6] = [
        ("auto", Self::Auto),
        ("binary", Self::Binary),
        ("base64", Self::Base64),
        ("hex", Self::Hex),
        ("json", Self::Json),
        ("text", Self::Text),
    ];
}

crate::base::as_text::named_by_list!(Encoding, "encoding");
