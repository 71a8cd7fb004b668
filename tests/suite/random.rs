//! Random schemas, and messages that mostly follow them.

use fastrand::Rng;
use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};

use crate::support::{blob, padded};

/// With tags of one to five bytes.
const NUMBERS: [u32; 9] = [1, 2, 3, 4, 15, 16, 2047, 2048, (1 << 29) - 1];
const SCALARS: [(Type, &str, u32); 7] = [
    (Type::Int32, "int32", 0),
    (Type::Uint64, "uint64", 0),
    (Type::Bool, "bool", 0),
    (Type::Double, "double", 1),
    (Type::Fixed32, "fixed32", 5),
    (Type::String, "string", 2),
    (Type::Bytes, "bytes", 2),
];

/// In place of the index of a message type: `google.protobuf.Any`.
pub const ANY: usize = usize::MAX;

/// Message `n` is `Mn`, and its field `k` is `fk`. The root is `M0`.
pub struct RandomSchema(pub Vec<Vec<Field>>);

#[derive(Clone, Copy)]
pub struct Field {
    pub number: u32,
    pub repeated: bool,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Scalar { proto: Type, name: &'static str, wire_type: u32 },
    Message(usize),
}

impl RandomSchema {
    pub fn new(rng: &mut Rng) -> Self {
        let messages = rng.usize(1..4);
        let fields = |rng: &mut Rng| {
            let count = rng.usize(1..6);
            let field = |number| {
                let (proto, name, wire_type) = rng.choice(SCALARS).unwrap();
                let kind = match rng.u8(..12) {
                    0 => Kind::Message(ANY),
                    1..5 => Kind::Message(rng.usize(..messages)),
                    _ => Kind::Scalar { proto, name, wire_type },
                };
                Field { number, repeated: rng.bool(), kind }
            };
            Rng::with_seed(count as u64 + messages as u64 * 7)
                .choose_multiple(NUMBERS, count)
                .into_iter()
                .map(field)
                .collect()
        };
        Self((0..messages).map(|_| fields(rng)).collect())
    }

    pub fn type_name(index: usize) -> String {
        if index == ANY { "google.protobuf.Any".into() } else { format!("M{index}") }
    }

    pub fn field_name(message: usize, number: u32) -> String {
        match message {
            ANY => ["type_url", "value"][number as usize - 1].into(),
            _ => format!("f{number}"),
        }
    }

    pub fn index_of(&self, type_name: &str) -> Option<usize> {
        (0..self.0.len()).chain([ANY]).find(|&index| Self::type_name(index) == type_name)
    }

    pub fn field(&self, message: usize, number: u64) -> Option<Field> {
        let of_any =
            [(1, SCALARS[5]), (2, SCALARS[6])].map(|(number, (proto, name, wire_type))| Field {
                number,
                repeated: false,
                kind: Kind::Scalar { proto, name, wire_type },
            });
        let fields = self.0.get(message).map_or(&of_any[..], Vec::as_slice);
        fields.iter().find(|field| u64::from(field.number) == number).copied()
    }

    /// A type other than the root's, or one that the root holds itself, and a field to split it by.
    pub fn key(&self, rng: &mut Rng) -> Option<(usize, u32)> {
        let holds_root = |field: &Field| matches!(field.kind, Kind::Message(0));
        let first = usize::from(!self.0[0].iter().any(holds_root));
        let fields = (first..self.0.len())
            .flat_map(|index| self.0[index].iter().map(move |field| (index, field)));
        let keys = fields.filter(|(_, field)| match field.kind {
            Kind::Scalar { name, wire_type, .. } => name == "string" || wire_type == 0,
            Kind::Message(_) => false,
        });
        rng.choice(keys.map(|(index, field)| (index, field.number)).collect::<Vec<_>>())
    }

    pub fn is_proto3(&self) -> bool {
        self.0.len() == 2
    }

    /// Whether a field of this message is a member of its oneof, which is called `choice`.
    pub fn is_in_oneof(&self, message: usize, field: &Field) -> bool {
        message != ANY && !field.repeated && self.0[message].len() % 2 == 1
    }

    pub fn descriptor_set(&self) -> Vec<u8> {
        let field = |field: &Field| {
            let (proto, type_name) = match field.kind {
                Kind::Scalar { proto, .. } => (proto, None),
                Kind::Message(index) => {
                    (Type::Message, Some(format!(".{}", Self::type_name(index))))
                }
            };
            FieldDescriptorProto {
                name: Some(format!("f{}", field.number)),
                number: Some(field.number as i32),
                label: Some(if field.repeated { Label::Repeated } else { Label::Optional }.into()),
                r#type: Some(proto.into()),
                type_name,
                ..Default::default()
            }
        };
        let message_type = self.0.iter().enumerate().map(|(index, fields)| DescriptorProto {
            name: Some(format!("M{index}")),
            field: Vec::from_iter(fields.iter().map(|it| FieldDescriptorProto {
                oneof_index: self.is_in_oneof(index, it).then_some(0),
                ..field(it)
            })),
            oneof_decl: vec![prost_types::OneofDescriptorProto {
                name: Some("choice".into()),
                options: None,
            }],
            ..Default::default()
        });
        let file = FileDescriptorProto {
            name: Some("random.proto".into()),
            syntax: self.is_proto3().then(|| "proto3".into()),
            message_type: message_type.collect(),
            ..Default::default()
        };
        FileDescriptorSet { file: vec![file] }.encode_to_vec()
    }

    /// A sound message, with unknown fields, wrong wire types, groups and padding in it.
    pub fn message(&self, rng: &mut Rng, of: Option<usize>, levels: usize) -> Vec<u8> {
        let varint = |rng: &mut Rng, value| {
            padded(value, if rng.u8(..8) == 0 { rng.usize(1..4) } else { 0 })
        };
        if of == Some(ANY) {
            return self.any(rng, levels);
        }
        let mut bytes = Vec::new();
        for _ in 0..rng.usize(..1 + 3 * levels) {
            let known = of
                .and_then(|index| rng.choice(&self.0[index]).copied())
                .filter(|_| rng.u8(..6) > 0);
            let (number, wire_type, inner) = match known {
                Some(Field { number, kind: Kind::Message(index), .. }) => {
                    (number, if rng.u8(..5) == 0 { 3 } else { 2 }, Some(Some(index)))
                }
                Some(Field { number, repeated, kind: Kind::Scalar { wire_type, .. } }) => {
                    (number, if repeated && rng.bool() { 2 } else { wire_type }, None)
                }
                None => {
                    let number = rng.u32(5..9);
                    let wire_type = rng.choice([0, 1, 2, 2, 2, 3, 5]).unwrap();
                    (number, wire_type, (wire_type == 3 || number > 6).then_some(None))
                }
            };
            let tag = |wire_type| u64::from(number << 3 | wire_type);
            let payload = match (wire_type, inner) {
                (0, _) => {
                    let value = rng.u64(..) >> rng.u32(..64);
                    varint(rng, value)
                }
                (1, _) => vec![rng.u8(..); 8],
                (5, _) => vec![rng.u8(..); 4],
                (_, Some(inner)) => self.message(rng, inner, levels - 1),
                // "hi" and "(é(" are text that also parses.
                _ if rng.bool() => rng.choice(["hi", "(é(", "", "plain words"]).unwrap().into(),
                _ => {
                    let longest = if rng.u8(..20) == 0 { 300 } else { 20 };
                    (0..rng.usize(..longest)).map(|_| rng.u8(..)).collect()
                }
            };
            bytes.extend(varint(rng, tag(wire_type)));
            if wire_type == 2 {
                bytes.extend(varint(rng, payload.len() as u64));
            }
            bytes.extend(payload);
            if wire_type == 3 {
                bytes.extend(varint(rng, tag(4)));
            }
        }
        bytes
    }

    /// The last URL names the type, wherever it lies. The schema lacks one of the types.
    fn any(&self, rng: &mut Rng, levels: usize) -> Vec<u8> {
        let index = rng.usize(..=self.0.len());
        let value = self.message(rng, Some(index).filter(|&it| it < self.0.len()), levels);
        let mut fields = vec![blob(1, format!("types/M{index}")), blob(2, value)];
        rng.shuffle(&mut fields);
        let overruled = if rng.u8(..3) == 0 { blob(1, "types/M0") } else { Vec::new() };
        [overruled, fields.concat()].concat()
    }
}

/// Changes a few bytes, cuts the end off, or both.
pub fn spoil(rng: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..rng.usize(..4).min(bytes.len()) {
        let at = rng.usize(..bytes.len());
        bytes[at] = if rng.bool() { rng.u8(..) } else { bytes[at] ^ 1 << rng.u8(..8) };
    }
    if rng.bool() {
        bytes.truncate(rng.usize(..=bytes.len()));
    }
}
