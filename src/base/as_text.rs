//! Values that users write as text, be it after a flag, in Python or in a budget file.

/// Makes serde write a type as a string with its `Display`, and read it with its `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let text: String = serde::Deserialize::deserialize(from)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

/// Implements `Display`, `FromStr` and serde for an enum from its `NAMES` table. `$noun` names the
/// enum in parse errors.
macro_rules! named_by_list {
    ($type:ty, $noun:literal) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str($crate::base::text::name_in(&Self::NAMES, self))
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::base::error::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                if let Some(&(_, value)) = Self::NAMES.iter().find(|(name, _)| *name == text) {
                    return Ok(value);
                }
                let text = $crate::base::text::quote(text);
                let names = Self::NAMES.map(|(name, _)| name).join(", ");
                let message = format!("{} {text} is none of {names}", $noun);
                Err($crate::base::error::Error::usage(message))
            }
        }

        $crate::base::as_text::serde_as_text!($type);
    };
}
pub(crate) use named_by_list;
