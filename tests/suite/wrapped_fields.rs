//! A bytes field that is given a type is opened wherever it lies.

use protoprofile::Profiler;

use crate::support::*;

const SOURCE: &str = r#"
    syntax = "proto2";
    import "google/protobuf/any.proto";
    message Note { optional string text = 1; }
    message Parcel { optional bytes packed = 1; }
    message Post {
        repeated group Bag = 1 { optional Parcel parcel = 2; optional int32 id = 3; }
        repeated google.protobuf.Any extra = 4;
    }"#;

fn any(type_name: &str, value: &[u8]) -> Vec<u8> {
    // The URL is last, so that it must be sought.
    nest(4, &[blob(2, value), blob(1, format!("types/{type_name}"))])
}

/// A post with a parcel in a group, in an `Any`, and in a group in an `Any`.
fn post(packed: &[u8]) -> Vec<u8> {
    let parcel = blob(1, packed);
    let bag = group(1, [blob(2, &parcel), num(3, 7)].concat());
    [bag.clone(), any("Parcel", &parcel), any("Post", &bag), any("Other", &parcel[..0])].concat()
}

#[test]
fn a_compressed_field_opens_in_a_group_and_in_an_any() {
    let schema = compiled(SOURCE).unwrap();
    let profiler = Profiler::new(&schema).root_type("Post").bytes_as("Parcel.packed=Note");
    let note = blob(1, "word ".repeat(10));
    let plain = profile(&profiler, &post(&note));
    assert_eq!(row(&plain, r#"extra["Post"].value.bag.parcel.packed.text"#).payload_bytes, 50);
    for packed in [gzip(&note), zstd(&gzip(&note))] {
        let opened = profile(&profiler, &post(&packed));
        assert!(opened.damage().is_empty());
        assert_eq!(content(&opened), content(&plain));
    }
}

#[test]
fn the_value_of_an_any_is_not_itself_inflated() {
    let schema = compiled(SOURCE).unwrap();
    let profiler = Profiler::new(&schema).root_type("Post").bytes_as("Parcel.packed=Note");
    let found = profile(&profiler, &any("Note", &gzip(&blob(1, "word"))));
    assert_eq!(found.damage().len(), 1);
}
