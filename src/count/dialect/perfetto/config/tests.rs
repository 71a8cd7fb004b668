//! Applies each kind of edit to a config, as a user would, and holds the result to the one meant.

use prost::Message;
use prost_reflect::{DescriptorPool, DynamicMessage, ReflectMessage, Value as Field};
use prost_types::{DescriptorProto, EnumDescriptorProto, FileDescriptorSet};

use super::edit::{Action, Block, Change, Line, SourceName, Value};
use super::trace::Trace;
use super::{buffers, compression, savings};
use crate::count::dialect::{MeasuredInput, NamedSize};
use crate::input::recording::{BufferUse, Recording};

fn perfetto_pool() -> DescriptorPool {
    let encoded = include_bytes!("../../../../../descriptors/perfetto.binpb");
    let mut set = FileDescriptorSet::decode(&encoded[..]).unwrap();
    // The built-in schema names fields whose numbers Perfetto has since reserved or left to
    // extensions. A pool would refuse those.
    for file in &mut set.file {
        file.extension.clear();
        clear_reserved(&mut file.message_type, &mut file.enum_type);
    }
    DescriptorPool::from_file_descriptor_set(set).unwrap()
}

fn clear_reserved(messages: &mut [DescriptorProto], enums: &mut [EnumDescriptorProto]) {
    for message in messages {
        message.reserved_range.clear();
        message.reserved_name.clear();
        message.extension_range.clear();
        message.extension.clear();
        clear_reserved(&mut message.nested_type, &mut message.enum_type);
    }
    for enumeration in enums {
        enumeration.reserved_range.clear();
        enumeration.reserved_name.clear();
    }
}

fn parse_config(pool: &DescriptorPool, text: &str) -> DynamicMessage {
    let descriptor = pool.get_message_by_name("perfetto.protos.TraceConfig").unwrap();
    DynamicMessage::parse_text_format(descriptor, text).unwrap()
}

fn child<'m>(message: &'m mut DynamicMessage, name: &str) -> &'m mut DynamicMessage {
    assert!(message.has_field_by_name(name), "there is no {name}");
    message.get_field_by_name_mut(name).unwrap().as_message_mut().unwrap()
}

fn list<'m>(message: &'m mut DynamicMessage, name: &str) -> &'m mut Vec<Field> {
    message.get_field_by_name_mut(name).unwrap().as_list_mut().unwrap()
}

/// The index of `source` among all the data sources.
fn index_of(config: &mut DynamicMessage, source: &SourceName) -> usize {
    let mut indexes = Vec::new();
    for (index, block) in list(config, "data_sources").iter_mut().enumerate() {
        let name = child(block.as_message_mut().unwrap(), "config").get_field_by_name("name");
        if name.unwrap().as_str() == Some(&source.name) {
            indexes.push(index);
        }
    }
    indexes[source.position.index]
}

fn source<'m>(config: &'m mut DynamicMessage, source: &SourceName) -> &'m mut DynamicMessage {
    let index = index_of(config, source);
    child(list(config, "data_sources")[index].as_message_mut().unwrap(), "config")
}

fn apply(config: &mut DynamicMessage, change: &Change) {
    let block = match &change.block {
        Block::Source(name) if change.action == Action::RemoveSource => {
            let index = index_of(config, name);
            list(config, "data_sources").remove(index);
            return;
        }
        Block::ChromiumJson(name) => {
            return apply_to_json(child(source(config, name), "chrome_config"), &change.action);
        }
        Block::Top => config,
        Block::Buffer(at) => list(config, "buffers")[at.index].as_message_mut().unwrap(),
        Block::Source(name) => source(config, name),
        Block::Ftrace(name) => child(source(config, name), "ftrace_config"),
        Block::TrackEvent(name) => child(source(config, name), "track_event_config"),
    };
    assert!(change.field().starts_with(block.descriptor().full_name()));
    match &change.action {
        Action::Add(line) => add(block, line),
        Action::Remove(line) => assert_eq!(remove(block, line), 1),
        Action::RemoveEvery(line) => assert!(remove(block, line) > 1),
        Action::Replace { old, new } => {
            assert_eq!(remove(block, old), 1);
            add(block, new);
        }
        Action::RemoveSource => panic!("{:?} is no data source", change.block),
    }
}

/// Pastes the words of `line` into the text of `block`, which must still parse.
fn add(block: &mut DynamicMessage, line: &Line) {
    let text = format!("{} {line}", block.to_text_format());
    *block = DynamicMessage::parse_text_format(block.descriptor(), &text).unwrap();
}

/// Returns how many copies of `line` there were.
fn remove(block: &mut DynamicMessage, line: &Line) -> usize {
    let alone = DynamicMessage::parse_text_format(block.descriptor(), &line.to_string()).unwrap();
    let value = alone.get_field_by_name(line.name).unwrap();
    if let Some([unwanted]) = value.as_list() {
        let values = list(block, line.name);
        let before = values.len();
        values.retain(|value| value != unwanted);
        return before - values.len();
    }
    usize::from(block.take_field_by_name(line.name).as_ref() == Some(&value))
}

fn apply_to_json(chrome_config: &mut DynamicMessage, action: &Action) {
    let text = chrome_config.get_field_by_name("trace_config").unwrap();
    let mut json: serde_json::Value = serde_json::from_str(text.as_str().unwrap()).unwrap();
    match action {
        Action::Add(Line { name, value: Value::Text(category) }) => {
            json[name].as_array_mut().unwrap().push(category.as_str().into());
        }
        Action::Remove(Line { name, value: Value::Text(category) }) => {
            json[name].as_array_mut().unwrap().retain(|other| other != category);
        }
        _ => panic!("{action:?} is no edit of JSON"),
    }
    chrome_config.set_field_by_name("trace_config", Field::String(json.to_string()));
}

/// A trace with `config` that has 100 events of one `name`, be that a kind of packet, a category or
/// a kind of ftrace event. Its second buffer has lost 4,097 bytes.
fn measured(config: &DynamicMessage, name: &str) -> MeasuredInput {
    let sizes = vec![NamedSize { name: name.into(), count: 100, bytes: 5000 }];
    let lossy = BufferUse { overwritten_bytes: 4097, ..BufferUse::default() };
    let recording = Recording {
        config: Some(config.encode_to_vec().into()),
        buffers: vec![BufferUse::default(), lossy],
        ..Recording::default()
    };
    let values = vec![sizes.clone(), sizes.clone(), sizes, Vec::new()];
    MeasuredInput { total_bytes: 5000, recording, values, fields: Vec::new() }
}

#[test]
fn each_kind_of_edit_gives_the_config_that_is_meant() {
    let pool = perfetto_pool();
    let lines = Vec::from_iter(include_str!("../../../../../fixtures/config_edits.txt").lines());
    for case in lines.split(|line| line.is_empty()).skip(1) {
        let &[name, before, after] = case else { panic!("{case:?}") };
        let mut config = parse_config(&pool, before);
        let input = measured(&config, name);
        let traces = [Trace::of(&input).unwrap()];
        let edits = match name {
            "(loss)" => buffers::edits(&traces),
            "(compression)" => Vec::from_iter(compression::edit(&traces, 1)),
            _ => savings(&traces),
        };
        if after == "(no edit)" {
            assert!(edits.is_empty(), "{case:?}\n{edits:?}");
            continue;
        }
        let [edit] = &edits[..] else { panic!("{case:?}\n{edits:?}") };
        // Going backwards keeps the position of each data source that is still to be changed.
        for change in edit.changes.iter().rev() {
            apply(&mut config, change);
        }
        let edited = parse_config(&pool, &config.to_text_format());
        assert_eq!(
            edited.to_text_format(),
            parse_config(&pool, after).to_text_format(),
            "{case:?}"
        );
    }
}
