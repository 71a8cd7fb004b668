"""Messages of proto-plus, and schemas that change between calls."""

import proto
from google import pubsub_v1
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, message_factory, text_format
from google.pubsub_v1.services.publisher.pagers import ListTopicsPager

import protoprofile

REQUEST = pubsub_v1.PublishRequest(topic="a", messages=[{"data": b"x" * 100}, {"data": b"y"}])


def test_proto_plus_serves_as_a_message_and_as_a_type():
    data = pubsub_v1.PublishRequest.serialize(REQUEST)
    profiles = [
        protoprofile.profile(REQUEST),
        protoprofile.profile([None, REQUEST]),
        protoprofile.profile(data, type=pubsub_v1.PublishRequest),
        protoprofile.profile(data, type={"**": pubsub_v1.PublishRequest}),
        protoprofile.profile(data, type="PublishRequest", descriptor_set=pubsub_v1.PublishRequest),
    ]
    for sizes in profiles:
        assert (sizes.total_bytes, sizes.size("messages.data")) == (len(data), 105)
    assert protoprofile.profile(REQUEST.messages).size("data") == 105
    assert protoprofile.diff(pubsub_v1.PublishRequest(), REQUEST).rows[0]["path"] == "messages"


def test_proto_plus_can_lie_in_bytes_and_hold_an_any(shop, order):
    class Envelope(proto.Message):
        read = proto.Field(any_pb2.Any, number=1)
        pb = proto.Field(proto.BYTES, number=2)

    packed = any_pb2.Any()
    packed.Pack(order)
    envelope = Envelope(read=packed, pb=pubsub_v1.PublishRequest.serialize(REQUEST))
    sizes = protoprofile.profile(envelope, as_={"Envelope.pb": pubsub_v1.PublishRequest})
    assert (sizes.size("**.photo"), sizes.size("pb.messages.data")) == (903, 105)


def test_a_pager_is_read_to_its_last_page():
    first = pubsub_v1.ListTopicsResponse(topics=[{"name": "a"}], next_page_token="more")
    last = pubsub_v1.ListTopicsResponse(topics=[{"name": "b"}, {"name": "c"}])
    pager = ListTopicsPager(lambda *_, **__: last, pubsub_v1.ListTopicsRequest(), first)
    assert protoprofile.profile(pager).messages == 3


def test_extensions_that_are_registered_late_are_seen():
    pool = descriptor_pool.DescriptorPool()

    def register(text):
        file = text_format.Parse(text, descriptor_pb2.FileDescriptorProto())
        pool.AddSerializedFile(file.SerializeToString())

    def paths():
        return [row["path"] for row in protoprofile.profile(b"\x0a\x02\x08\x07", type=base).rows]

    extendable = "extension_range { start: 1 end: 9 }"
    register(f'name: "base" message_type {{ name: "Base" {extendable} }}')
    base = message_factory.GetMessageClass(pool.FindMessageTypeByName("Base"))
    assert paths() == ["1", "1.1"]
    register(f"""name: "note" dependency: "base" message_type {{ name: "Note" {extendable} }}
        extension {{ name: "note" number: 1 extendee: ".Base" type_name: ".Note" }}""")
    assert paths() == ["note", "note.1"]
    register("""name: "stars" dependency: "note"
        extension { name: "stars" number: 1 extendee: ".Note" type: TYPE_INT32 }""")
    assert paths() == ["note", "note.stars"]
